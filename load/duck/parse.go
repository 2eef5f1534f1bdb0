package duck

import (
	"strings"

	"sorsa-etl/schemas"
)

var errNotOneQuery = &QueryError{"the query must be one SELECT, because it is read-only; to change the warehouse, open sorsa.duckdb with DuckDB between runs"}

// parsed is what DuckDB's parser says of a text, which it does not run.
type parsed struct {
	// Malformed means that it breaks the grammar.
	Malformed bool
	// Selects counts its statements, and is nil unless each is a plain SELECT.
	Selects *int64
}

func parse(s *Session, text string) (parsed, error) {
	return One[parsed](s, `SELECT (tree ->> 'error_type') = 'parser' AS malformed, json_array_length(tree, 'statements')::BIGINT AS selects
		FROM (SELECT json_serialize_sql($1::VARCHAR) AS tree)`, text)
}

// asTable returns a user's query in a form that can follow FROM, and can only read.
func asTable(s *Session, query string) (string, error) {
	alone, err := parse(s, query)
	switch {
	case err != nil:
		return "", err
	case alone.Malformed || alone.Selects != nil && *alone.Selects == 1:
		// It stays a text value, and DuckDB says where a malformed one goes wrong.
		return "query(" + schemas.Literal(query) + ")", nil
	}
	// A PIVOT that finds its own columns is no plain SELECT. A text that parses alone
	// closes no bracket that it did not open, and only one query parses inside them.
	bracketed := "(" + strings.TrimRight(query, "; \t\r\n") + "\n)"
	inside, err := parse(s, "FROM "+bracketed)
	if err == nil && inside.Malformed {
		return "", errNotOneQuery
	}
	return bracketed, err
}
