package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

const (
	rowsKind  = "rows"
	linksKind = "links"
)

// errStale says that a read may have missed what another replica wrote meanwhile.
var errStale = errors.New("the partitions have changed")

// partitionID names the table of the rows, or of the links, that expire at one
// time. These tables have no parent, which dropping one would lock.
type partitionID struct {
	expires int64
	kind    string
}

func (id partitionID) table() string {
	return fmt.Sprintf("spanseal_%s_%d", id.kind, uint64(id.expires))
}

func (id partitionID) compare(other partitionID) int {
	return cmp.Or(cmp.Compare(id.expires, other.expires), cmp.Compare(id.kind, other.kind))
}

// queueCreate waits for any other replica that is making the same table.
func (id partitionID) queueCreate(b *pgx.Batch) {
	create := `CREATE TABLE %[1]s (key uuid, target bytea, PRIMARY KEY (key, target));
		ALTER TABLE %[1]s ALTER key SET STATISTICS 0, ALTER target SET STATISTICS 0`
	if id.kind == rowsKind {
		create = `CREATE TABLE %[1]s (key uuid PRIMARY KEY, value bytea NOT NULL) WITH (toast_tuple_target = 8160);
			ALTER TABLE %[1]s ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0, ALTER value SET STORAGE EXTERNAL`
	}
	b.Queue(fmt.Sprintf(`DO $$ BEGIN
		INSERT INTO spanseal_partitions (expires, kind) VALUES (%[2]d, '%[3]s') ON CONFLICT DO NOTHING;
		IF FOUND THEN `+create+`; END IF; END $$`, id.table(), id.expires, id.kind))
}

type partition struct {
	partitionID
	filter *filter
}

func queueList(b *pgx.Batch, list *[]*partition) {
	var id partitionID
	forEachRow(b.Queue(`SELECT expires, kind FROM spanseal_partitions ORDER BY expires, kind`), []any{&id.expires, &id.kind}, func() {
		*list = append(*list, &partition{partitionID: id})
	})
}

func (l *lease) find(id partitionID) *partition {
	if i, found := slices.BinarySearchFunc(l.partitions, id, func(p *partition, id partitionID) int { return p.compare(id) }); found {
		return l.partitions[i]
	}
	return nil
}

// adopt takes over a list of the partitions, and reports whether it has changed.
func (l *lease) adopt(list []*partition) (changed bool) {
	changed = len(list) != len(l.partitions)
	for i, p := range list {
		if known := l.find(p.partitionID); known != nil {
			list[i] = known
		} else {
			// It was made during this lease, so nobody else has written our shards' keys to it.
			p.filter, changed = &filter{next: pastShards}, true
		}
	}
	l.partitions = list
	return changed
}

// query reads from partitions. It fails with errStale if they were not those that the lease knows.
func (l *lease) query(ctx context.Context, fill func(*pgx.Batch)) error {
	var list []*partition
	err := l.transact(ctx, func(b *pgx.Batch) {
		fill(b)
		queueList(b, &list)
	})
	if err == nil && l.adopt(list) {
		return errStale
	}
	return err
}

// onPartitions tries again if another replica has made or dropped a partition.
func (l *lease) onPartitions(ctx context.Context, try func() error) error {
	for {
		err := try()
		if codeOf(err) == undefinedTable {
			err = cmp.Or(l.query(ctx, func(*pgx.Batch) {}), err)
		}
		if !errors.Is(err, errStale) {
			return err
		}
	}
}

func (l *lease) ensure(ctx context.Context, id partitionID) error {
	if l.find(id) != nil {
		return nil
	}
	return l.query(ctx, id.queueCreate)
}
