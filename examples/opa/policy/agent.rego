package agent

# Spanseal takes the verdict from allow, and the other members as the fields of
# the same names in the record.
decision := {
	"allow": count(objections) == 0,
	"matched_rule_ids": [rule | some rule, _ in objections],
	"reason_codes": [code | some code in objections],
	# The log never holds the arguments, so the digest has to be made here.
	"inputs_digest": concat("", ["sha256:", crypto.sha256(json.marshal(input))]),
}

objections["known_tools"] := "TOOL_UNKNOWN" if not known

objections["payment_limit"] := "AMOUNT_OVER_LIMIT" if {
	input.tool == "pay_invoice"
	not within_limit
}

known if input.tool in {"lookup_invoice", "pay_invoice"}

within_limit if {
	is_number(input.arguments.amount)
	input.arguments.amount <= 10000
}
