package duck

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sorsa-etl/schemas"
)

// Outline is what a user's query mentions, with names in lower case.
type Outline struct {
	Tables []string
	// Compared holds, by column, the texts and patterns that it is tested against.
	Compared map[string][]Comparison
}

// Comparison is a test of a column against a text, leaving out any NOT.
type Comparison struct {
	Text string
	// condition is SQL that tests a column "name" against $2.
	condition string
}

const equals = "name = $2"

// patternTests holds the conditions of functions and operators, by the parser's name for them.
var patternTests = map[string]string{
	"~~": "name LIKE $2", "~~*": "name ILIKE $2", "~~~": "name GLOB $2",
	"starts_with": "starts_with(name, $2)", "^@": "starts_with(name, $2)", "ends_with": "ends_with(name, $2)", "contains": "contains(name, $2)",
	"regexp_matches": "regexp_matches(name, $2)", "regexp_full_match": "regexp_full_match(name, $2)",
}

// FitsAny reports whether one of the names passes the test.
func (c Comparison) FitsAny(s *Session, names []string) (bool, error) {
	n, err := s.Number("SELECT count(*) FROM unnest($1::VARCHAR[]) names(name) WHERE "+c.condition, names, c.Text)
	return n > 0, err
}

// ReadOutline parses a query without running it. One that DuckDB gives no syntax
// tree for has an empty outline.
func ReadOutline(s *Session, query string) (Outline, error) {
	outline := Outline{Compared: make(map[string][]Comparison)}
	text, err := One[string](s, "SELECT json_serialize_sql("+schemas.Literal(query)+")::VARCHAR")
	if err != nil {
		return outline, err
	}
	var tree any
	err = json.Unmarshal([]byte(text), &tree)
	outline.visit(tree)
	return outline, err
}

func (o *Outline) visit(tree any) {
	children, _ := tree.([]any)
	if node, ok := tree.(map[string]any); ok {
		o.add(node)
		for _, key := range slices.Sorted(maps.Keys(node)) {
			children = append(children, node[key])
		}
	}
	for _, child := range children {
		o.visit(child)
	}
}

func (o *Outline) add(node map[string]any) {
	switch member[string](node, "type") {
	case "BASE_TABLE":
		name := strings.ToLower(member[string](node, "schema_name") + "." + member[string](node, "table_name"))
		o.Tables = append(o.Tables, strings.TrimPrefix(strings.TrimPrefix(name, "main."), "."))
	case "COMPARE_EQUAL", "COMPARE_NOTEQUAL":
		o.compare(equals, []any{node["left"], node["right"]})
	case "COMPARE_IN", "COMPARE_NOT_IN":
		o.compare(equals, member[[]any](node, "children"))
	case "FUNCTION":
		condition, operands := patternTests[strings.TrimPrefix(member[string](node, "function_name"), "!")], member[[]any](node, "children")
		if condition != "" && len(operands) == 2 && member[string](operands[0], "type") == "COLUMN_REF" {
			o.compare(condition, operands)
		}
	}
}

func (o *Outline) compare(condition string, operands []any) {
	var (
		column string
		texts  []Comparison
	)
	for _, operand := range operands {
		if path := member[[]any](operand, "column_names"); len(path) > 0 {
			column, _ = path[len(path)-1].(string)
		}
		if text := member[string](member[any](operand, "value"), "value"); text != "" {
			texts = append(texts, Comparison{text, condition})
		}
	}
	column = strings.ToLower(column)
	o.Compared[column] = append(o.Compared[column], texts...)
}

// member returns a JSON object's member, or the zero T if it has no such T.
func member[T any](object any, name string) T {
	members, _ := object.(map[string]any)
	value, _ := members[name].(T)
	return value
}
