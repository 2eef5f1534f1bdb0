package load

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"

	"sorsa-etl/schemas"
)

// part is one Parquet file of a table. A row gets its part when it is first
// stored and keeps it, so a file is rewritten only when one of its rows changes.
type part struct {
	table  *schemas.Table
	number int64
}

func (p part) path() string { return fmt.Sprintf("%s/part-%06d.parquet", p.table.Name, p.number) }

func partNumber(file string) int64 {
	number, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "part-"), ".parquet"), 10, 64)
	return number
}

// sizes counts the rows of each table, which decides the part of the next one.
type sizes struct {
	mu   sync.Mutex
	rows map[*schemas.Table]int64
}

// grow makes room for n more rows, and returns how many there were before.
func (z *sizes) grow(s *session, table *schemas.Table, n int64) (before int64, err error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	before, counted := z.rows[table]
	if !counted {
		if before, err = s.number("SELECT count(*) FROM " + table.Name); err != nil {
			return 0, err
		}
	}
	z.rows[table] = before + n
	return before, nil
}
