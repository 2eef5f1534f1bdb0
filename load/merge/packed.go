package merge

import (
	"encoding/binary"
	"unsafe"

	"sorsa-etl/schemas"
)

// packed is a row as one string. A batch holds its rows like this, in a third of
// the memory and with nothing in them for the garbage collector to trace.
type packed struct {
	bytes string
	// keyLen leading bytes are the row's key.
	keyLen int32
	remove bool
	// endsKnown says that its last cell is not NULL, which for an entity means dated.
	endsKnown bool
}

func (p packed) key() string { return p.bytes[:p.keyLen] }

// The size of a cell that holds a number, and of one that holds text without that text.
const (
	numberBytes   = 9
	textHeadBytes = 5
)

func numberIn(cell string) int64 {
	return int64(binary.LittleEndian.Uint64([]byte(cell[1:numberBytes])))
}

// firstNumber is the id of an entity.
func (p packed) firstNumber() int64 { return numberIn(p.bytes) }

// sighting splits an entity that was seen once into that time, and all the rest. For
// any other change, at is 0.
func (p packed) sighting() (content string, at int64) {
	end := len(p.bytes) - 2*numberBytes
	if p.remove || !p.endsKnown || end < 0 || p.bytes[end:end+numberBytes] != p.bytes[end+numberBytes:] {
		return "", 0
	}
	return p.bytes[:end], numberIn(p.bytes[end:])
}

// Each cell is one of these, and then its number, or its text's length and text.
const (
	nullCell = iota
	numberCell
	textCell
)

// packer packs rows into blocks, so that it seldom allocates. What is in a block never changes.
type packer struct{ block []byte }

const packerBlockBytes = 256 << 10

func (p *packer) pack(table *schemas.Table, row schemas.Row, remove bool) packed {
	size := packedSize(row)
	if cap(p.block)-len(p.block) < size {
		p.block = make([]byte, 0, max(size, min(packerBlockBytes, 2*cap(p.block)+1024)))
	}
	start := len(p.block)
	p.block = appendCells(p.block, row[:table.KeyLen])
	keyLen := len(p.block) - start
	p.block = appendCells(p.block, row[table.KeyLen:])
	return packed{bytes: unsafe.String(&p.block[start], size), keyLen: int32(keyLen), remove: remove, endsKnown: row[len(row)-1].Known}
}

func packedSize(row schemas.Row) (size int) {
	for i := range row {
		switch cell := &row[i]; {
		case !cell.Known:
			size++
		case cell.Text == "":
			size += numberBytes
		default:
			size += textHeadBytes + len(cell.Text)
		}
	}
	return size
}

func appendCells(b []byte, cells schemas.Row) []byte {
	for i := range cells {
		switch cell := &cells[i]; {
		case !cell.Known:
			b = append(b, nullCell)
		case cell.Text == "":
			b = binary.LittleEndian.AppendUint64(append(b, numberCell), uint64(cell.Int))
		default:
			b = append(binary.LittleEndian.AppendUint32(append(b, textCell), uint32(len(cell.Text))), cell.Text...)
		}
	}
	return b
}

// unpack appends the cells that bytes holds to row.
func unpack(row schemas.Row, bytes string) schemas.Row {
	for bytes != "" {
		switch bytes[0] {
		case nullCell:
			row, bytes = append(row, schemas.Cell{}), bytes[1:]
		case numberCell:
			row, bytes = append(row, schemas.Int(numberIn(bytes))), bytes[numberBytes:]
		default:
			end := textHeadBytes + binary.LittleEndian.Uint32([]byte(bytes[1:textHeadBytes]))
			row, bytes = append(row, schemas.Cell{Text: bytes[textHeadBytes:end], Known: true}), bytes[end:]
		}
	}
	return row
}
