package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
)

const pageRows = 50

// results is one page of a list of actions.
type results struct {
	// Path and Params are the address of its first page.
	Path               string
	Params             url.Values
	Rows               []listed
	Total, First, Last int
	Previous, Next     string
	Columns            []column
	// Take says that downloads follow.
	Take bool
}

// column is a heading that sorts.
type column struct {
	Title, Class, Sort string
	// Sorted is "ascending" or "descending", if the list is sorted by it.
	Sorted string
}

var columns = []column{{Title: "Time", Class: "time"}, {Title: "Outcome", Class: "outcome"}, {Title: "Action", Class: "action"},
	{Title: "Acted on", Class: "resource"}, {Title: "Agent", Class: "agent"}, {Title: "Amount", Class: "amount"}}

// newestFirst is the sort of a search that names none.
const newestFirst = "-time"

// orderOf reads an address's sort: a column's name, after "-" if it descends.
func orderOf(params url.Values, usualSort string) query.Order {
	by, descending := strings.CutPrefix(cmp.Or(params.Get("sort"), usualSort), "-")
	if !slices.ContainsFunc(columns, func(c column) bool { return c.Class == by }) {
		by = "time"
	}
	return query.Order{By: by, Descending: descending}
}

// results lists the page that the request asks for.
func (v *visit) results(f ledger.Filter, path string, params url.Values, usualSort string) *results {
	number, _ := strconv.ParseUint(params.Get("page"), 10, 24)
	page := max(1, int(number))
	order := orderOf(params, usualSort)
	matches, total := v.console.index.Search(f, order, (page-1)*pageRows, pageRows)
	if last := (total + pageRows - 1) / pageRows; page > last && total > 0 {
		page = last
		matches, total = v.console.index.Search(f, order, (page-1)*pageRows, pageRows)
	}
	r := &results{Path: path, Params: with(params, "page", ""), Rows: list(matches), Total: total, First: (page-1)*pageRows + 1, Columns: slices.Clone(columns)}
	if r.Last = r.First + len(matches) - 1; r.Last < total {
		r.Next = address(path, with(params, "page", strconv.Itoa(page+1)))
	}
	if page > 1 {
		r.Previous = address(path, with(params, "page", strconv.Itoa(page-1)))
	}
	for i := range r.Columns {
		c := &r.Columns[i]
		down := c.Class == "time" || c.Class == "amount"
		if c.Class == order.By {
			down, c.Sorted = !order.Descending, map[bool]string{false: "ascending", true: "descending"}[order.Descending]
		}
		if c.Sort = c.Class; down {
			c.Sort = "-" + c.Class
		}
	}
	return r
}

type searchPage struct {
	Form    *form
	Results *results
	// Problem takes the place of the results.
	Problem           error
	Signs, Holds      bool
	HoldsLaterRecords bool
}

func (c *Console) search(v *visit) error {
	params := c.tidy(v.r.URL.Query())
	if params.Encode() != v.r.URL.Query().Encode() {
		v.redirect(address("/search", params))
		return nil
	}
	p := &searchPage{Form: c.newForm(v, params), Signs: c.settings.Writer != nil}
	f, err := v.filter(params, v.user.reads)
	if problem, ok := errors.AsType[*problemError](err); ok {
		p.Problem, v.status = problem, problem.status
	} else {
		p.Results = v.results(f, "/search", params, newestFirst)
		p.Results.Take = true
		p.Holds, p.HoldsLaterRecords = p.Signs && len(v.user.reviews) > 0, query.Holdable(&f)
	}
	return v.render("search", "Search", p)
}

var rolePhrase = regexp.MustCompile(`(?i)^\s*(approved|rejected|requested) by\s+(\S+)\s*$`)

// tidy turns what a form sends into the address to keep and to pass on. That has the
// names of find's flags, nothing empty, and values as records hold them.
func (c *Console) tidy(sent url.Values) url.Values {
	if role := sent.Get("role"); sent.Has("person") && slices.ContainsFunc(roles, func(c choice) bool { return c.Value == role }) {
		sent.Add(role, sent.Get("person"))
	}
	if phrase := rolePhrase.FindStringSubmatch(sent.Get("about")); phrase != nil {
		sent.Add(strings.ToLower(phrase[1])+"-by", phrase[2])
		sent.Del("about")
	}
	params, lookup := with(nil, "sort", sent.Get("sort"), "page", sent.Get("page")), query.NewLookup(c.settings.FingerprintKey)
	for _, option := range query.Options() {
		for _, value := range sent[option.Name] {
			value = strings.TrimSpace(value)
			if stored, err := lookup.Stored(value); err == nil && option.Known == nil && !strings.HasSuffix(option.Name, "-amount") {
				value = stored
			}
			if value != "" && !slices.Contains(params[option.Name], value) {
				params.Add(option.Name, value)
			}
		}
	}
	return params
}

// execution lists the actions of one execution or session, in order.
func (c *Console) execution(v *visit) error {
	id := v.r.PathValue("id")
	f, err := v.filter(url.Values{"id": {id}}, v.user.reads)
	if err != nil {
		return err
	}
	sent := v.r.URL.Query()
	r := v.results(f, "/executions/"+url.PathEscape(id), with(nil, "sort", sent.Get("sort"), "page", sent.Get("page")), "time")
	if r.Total == 0 {
		return c.notFound()
	}
	return v.render("execution", "Actions of "+termtext.Safe(f.IDs[0]), struct {
		ID      string
		Results *results
	}{f.IDs[0], r})
}

func (c *Console) notFound() error {
	if !c.now().whole() {
		return errReading
	}
	return &problemError{http.StatusNotFound, "No action has this id", "Check that the id is whole. The action may also have been erased, or belong to an organization that you may not read."}
}
