package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// shape is a parsed DuckDB type. The driver's values alone do not give the order of a struct's fields,
// nor tell a date from a timestamp or a UUID from a blob.
type shape struct {
	name        string  // such as BIGINT, LIST or STRUCT
	key, elem   *shape  // a map's keys; a map's values or a list's elements
	fields      []field // of a struct or a union
	mayHoldJSON bool
}

// field is a column or a member of a struct.
type field struct {
	name  string
	shape *shape
	isID  bool
}

func newField(name string, s *shape) field {
	lower := "_" + strings.ToLower(name)
	return field{name, s, strings.HasSuffix(lower, "_id") || strings.HasSuffix(lower, "_ids")}
}

func parseShape(typeName string) *shape {
	p := shapeParser{typeName}
	return p.shape()
}

// shapeParser reads the driver's type names, such as STRUCT("a" MAP(VARCHAR, DATE))[].
type shapeParser struct{ rest string }

func (p *shapeParser) shape() *shape {
	s := &shape{name: p.until("([,)")}
	s.mayHoldJSON = s.name == "JSON" || s.name == "VARCHAR" // the driver calls nested JSON VARCHAR
	if p.skip("(") {
		p.arguments(s)
		p.until(")")
		p.skip(")")
	}
	for p.skip("[") {
		p.until("]")
		p.skip("]")
		s = &shape{name: "LIST", elem: s, mayHoldJSON: s.mayHoldJSON}
	}
	return s
}

func (p *shapeParser) arguments(s *shape) {
	if s.name == "MAP" {
		s.key = p.shape()
		p.skip(", ")
		s.elem = p.shape()
		s.mayHoldJSON = s.elem.mayHoldJSON
	}
	for p.skip(`"`) {
		name := p.until(`"`)
		for p.skip(`""`) {
			name += `"` + p.until(`"`)
		}
		p.skip(`" `)
		f := newField(name, p.shape())
		s.fields = append(s.fields, f)
		s.mayHoldJSON = s.mayHoldJSON || f.shape.mayHoldJSON
		p.skip(", ")
	}
}

func (p *shapeParser) until(stops string) (taken string) {
	i := strings.IndexAny(p.rest, stops)
	if i < 0 {
		i = len(p.rest)
	}
	taken, p.rest = p.rest[:i], p.rest[i:]
	return taken
}

func (p *shapeParser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// item is the shape of a list's items. Those inside JSON take the shape of the whole.
func (s *shape) item() *shape { return cmp.Or(s.elem, s) }

// member is one value inside a struct, map or union.
type member struct {
	field
	value any
}

// members returns the values directly inside v, in order.
func members(v any, s *shape) (all []member) {
	switch v := v.(type) {
	case map[string]any:
		all = make([]member, 0, len(v))
		for _, f := range s.fieldsOf(v) {
			all = append(all, member{f, v[f.name]})
		}
	case duckdb.OrderedMap:
		values := v.Values()
		for i, key := range v.Keys() {
			all = append(all, member{newField(text(key, s.key), s.elem), values[i]})
		}
	case duckdb.Union:
		all = append(all, member{s.tagged(v.Tag), v.Value})
	}
	return all
}

func (s *shape) fieldsOf(object map[string]any) []field {
	if s.fields != nil {
		return s.fields
	}
	fields := make([]field, 0, len(object))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		fields = append(fields, newField(name, s))
	}
	return fields
}

func (s *shape) tagged(tag string) field {
	for _, f := range s.fields {
		if f.name == tag {
			return f
		}
	}
	return newField(tag, s)
}
