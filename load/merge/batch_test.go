package merge

import (
	"bytes"
	"encoding/gob"
	"testing"

	"sorsa-etl/schemas"
)

func TestASavedBatchIsReadByTheNamesOfItsColumns(t *testing.T) {
	var file bytes.Buffer
	row := func(cells ...schemas.Cell) string { return string(appendCells(nil, cells)) }
	must(t, gob.NewEncoder(&file).Encode(savedBatch{ListEnds: []byte("[]"), Tables: []savedTable{{
		Name: "users", Columns: []string{"id", "dropped_since", "followers_count"},
		Rows:    []string{row(schemas.Int(1), schemas.Text("x"), schemas.Int(5)), row(schemas.Int(2), schemas.Cell{}, schemas.Int(6)), row(schemas.Int(2))},
		Removes: []bool{false, false, true},
	}}}))
	var batch Batch
	must(t, batch.UnmarshalBinary(file.Bytes()))
	w := newWriter(t)
	must(t, w.Write(func(tx *Tx) error { return tx.MergeBatch(&batch) }))
	wantRows(t, w, "SELECT id, username, followers_count FROM users", "1 - 5")
}
