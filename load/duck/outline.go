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
	// Compared holds, by column, the texts that it is tested against with =, <> or IN.
	Compared map[string][]string
}

// ReadOutline parses a query without running it. One that DuckDB gives no syntax
// tree for has an empty outline.
func ReadOutline(s *Session, query string) (Outline, error) {
	outline := Outline{Compared: make(map[string][]string)}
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
		o.compare([]any{node["left"], node["right"]})
	case "COMPARE_IN", "COMPARE_NOT_IN":
		o.compare(member[[]any](node, "children"))
	}
}

func (o *Outline) compare(operands []any) {
	var (
		column string
		texts  []string
	)
	for _, operand := range operands {
		if path := member[[]any](operand, "column_names"); len(path) > 0 {
			column, _ = path[len(path)-1].(string)
		}
		if text := member[string](member[any](operand, "value"), "value"); text != "" {
			texts = append(texts, text)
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
