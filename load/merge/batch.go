package merge

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"slices"

	"sorsa-etl/schemas"
)

// Batch holds each table's changes in their order of arrival.
type Batch struct {
	packer
	byTable map[*schemas.Table][]packed
	// ListEnds are applied after all the changes.
	ListEnds []ListEnd
	// Bytes is about the memory that the changes take.
	Bytes int
}

// bytesPerChange is what keeping and grouping a change costs besides its cells.
const bytesPerChange = 96

// NewBatch returns a batch of these changes that takes no more memory than they need.
func NewBatch(changes []schemas.Change) *Batch {
	size := 0
	for _, change := range changes {
		size += packedSize(change.Row)
	}
	b := &Batch{packer: packer{block: make([]byte, 0, size)}}
	b.Add(changes...)
	return b
}

// Add copies changes into the batch.
func (b *Batch) Add(changes ...schemas.Change) {
	for _, change := range changes {
		p := b.pack(change.Table, change.Row, change.Remove)
		b.put(change.Table, p)
		b.Bytes += len(p.bytes) + bytesPerChange
	}
}

func (b *Batch) put(table *schemas.Table, changes ...packed) {
	if b.byTable == nil {
		b.byTable = make(map[*schemas.Table][]packed)
	}
	b.byTable[table] = append(b.byTable[table], changes...)
}

// Append adds all of a later batch.
func (b *Batch) Append(later *Batch) {
	for table, changes := range later.byTable {
		b.put(table, changes...)
	}
	b.ListEnds, b.Bytes = append(b.ListEnds, later.ListEnds...), b.Bytes+later.Bytes
}

// IsEmpty reports whether merging the batch would do nothing.
func (b *Batch) IsEmpty() bool { return b.Bytes == 0 && len(b.ListEnds) == 0 }

// savedBatch is a batch on disk. It names its tables and columns, since a later
// version of the program may be the one to merge it.
type savedBatch struct {
	Tables []savedTable
	// ListEnds is JSON, which unlike gob tells a count of 0 from none.
	ListEnds []byte
}

type savedTable struct {
	Name    string
	Columns []string
	Rows    []string
	Removes []bool
}

type savedListEnd struct {
	ListEnd
	Table string
}

// MarshalBinary encodes the batch.
func (b *Batch) MarshalBinary() (data []byte, err error) {
	var saved savedBatch
	for table, changes := range b.byTable {
		t := savedTable{Name: table.Name, Columns: schemas.Names(table.Columns)}
		for _, change := range changes {
			t.Rows, t.Removes = append(t.Rows, change.bytes), append(t.Removes, change.remove)
		}
		saved.Tables = append(saved.Tables, t)
	}
	var ends []savedListEnd
	for _, end := range b.ListEnds {
		ends = append(ends, savedListEnd{ListEnd: end, Table: end.Table.Name})
	}
	saved.ListEnds, err = json.Marshal(ends)
	if err != nil {
		return nil, err
	}
	encoded := bytes.NewBuffer(make([]byte, 0, b.Bytes))
	err = gob.NewEncoder(encoded).Encode(saved)
	return encoded.Bytes(), err
}

// UnmarshalBinary adds an encoded batch to this one.
func (b *Batch) UnmarshalBinary(data []byte) error {
	var (
		saved savedBatch
		ends  []savedListEnd
	)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return err
	}
	for _, t := range saved.Tables {
		if err := b.addSaved(t); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(saved.ListEnds, &ends); err != nil {
		return err
	}
	for _, end := range ends {
		end.ListEnd.Table = schemas.TableNamed(end.Table)
		b.ListEnds = append(b.ListEnds, end.ListEnd)
	}
	return nil
}

func (b *Batch) addSaved(saved savedTable) error {
	table := schemas.TableNamed(saved.Name)
	if table == nil {
		return fmt.Errorf("there is no table %s", saved.Name)
	}
	positions := make([]int, len(table.Columns))
	for i, column := range table.Columns {
		positions[i] = slices.Index(saved.Columns, column.Name)
	}
	var cells schemas.Row
	for n, bytes := range saved.Rows {
		cells = unpack(cells[:0], bytes)
		row := table.NewRow()
		for i, at := range positions {
			// A removal has only its key.
			if at >= 0 && at < len(cells) {
				row[i] = cells[at]
			}
		}
		b.Add(schemas.Change{Table: table, Row: row, Remove: saved.Removes[n]})
	}
	return nil
}
