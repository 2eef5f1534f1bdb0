package schemas

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Storage says which part of a Cell holds a column's value.
type Storage int

// The ways that a Cell holds a value.
const (
	AsInt Storage = iota
	AsFloat
	AsBool
	AsTime
	AsText
	// AsJSON is for lists and structs.
	AsJSON
)

// Column is what an Arrow field and its metadata say.
type Column struct {
	Name    string
	Comment string
	Type    arrow.DataType
	Storage Storage
	// Fields holds the API's names for the value; none if the pipeline supplies it.
	Fields []string
	// Clearable marks text that its owner can delete, so that a blank in a full copy erases it.
	Clearable bool
}

const (
	commentKey   = "comment"
	fieldKey     = "api_field"
	clearableKey = "clearable"
)

var (
	bigint    arrow.DataType = arrow.PrimitiveTypes.Int64
	double    arrow.DataType = arrow.PrimitiveTypes.Float64
	boolean   arrow.DataType = arrow.FixedWidthTypes.Boolean
	timestamp arrow.DataType = arrow.FixedWidthTypes.Timestamp_us
	text      arrow.DataType = arrow.BinaryTypes.String
	blob      arrow.DataType = arrow.BinaryTypes.Binary
	texts     arrow.DataType = arrow.ListOf(text)
)

// own declares a column that the pipeline fills.
func own(name string, of arrow.DataType, comment string) arrow.Field {
	return field(name, of, map[string]string{commentKey: comment})
}

// api declares a column that holds the API's field of the same name.
func api(name string, of arrow.DataType, comment string) arrow.Field {
	return renamed(name, name, of, comment)
}

// renamed declares a column that holds an API field of another name, or of
// several with spaces between.
func renamed(name, apiField string, of arrow.DataType, comment string) arrow.Field {
	return field(name, of, map[string]string{commentKey: comment, fieldKey: apiField})
}

// clearable declares API text that its owner can delete.
func clearable(name, comment string) arrow.Field {
	return field(name, text, map[string]string{commentKey: comment, fieldKey: name, clearableKey: "true"})
}

func member(name string, of arrow.DataType) arrow.Field { return field(name, of, nil) }

func field(name string, of arrow.DataType, metadata map[string]string) arrow.Field {
	return arrow.Field{Name: name, Type: of, Nullable: true, Metadata: arrow.MetadataFrom(metadata)}
}

func columnOf(f arrow.Field) Column {
	c := Column{Name: f.Name, Type: f.Type, Storage: StorageOf(f.Type)}
	c.Comment, _ = f.Metadata.GetValue(commentKey)
	apiNames, _ := f.Metadata.GetValue(fieldKey)
	c.Fields = strings.Fields(apiNames)
	_, c.Clearable = f.Metadata.GetValue(clearableKey)
	return c
}

// StorageOf says how a Cell holds a value of an Arrow type.
func StorageOf(t arrow.DataType) Storage {
	switch t.ID() {
	case arrow.INT64:
		return AsInt
	case arrow.FLOAT64:
		return AsFloat
	case arrow.BOOL:
		return AsBool
	case arrow.TIMESTAMP:
		return AsTime
	case arrow.LIST, arrow.STRUCT:
		return AsJSON
	default:
		return AsText
	}
}

// SQLType gives DuckDB's name for an Arrow type.
func SQLType(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.ListType:
		return SQLType(t.Elem()) + "[]"
	case *arrow.StructType:
		members := make([]string, t.NumFields())
		for i, f := range t.Fields() {
			members[i] = Identifier(f.Name) + " " + SQLType(f.Type)
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	default:
		return scalarTypes[t.ID()]
	}
}

var scalarTypes = map[arrow.Type]string{
	arrow.INT64:     "BIGINT",
	arrow.FLOAT64:   "DOUBLE",
	arrow.BOOL:      "BOOLEAN",
	arrow.TIMESTAMP: "TIMESTAMPTZ",
	arrow.STRING:    "VARCHAR",
	arrow.BINARY:    "BLOB",
}
