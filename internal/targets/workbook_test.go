package targets

import (
	"errors"
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"
)

// workbook returns a file with one sheet for each column of cells. A cell that starts with "=" is stored as
// the number that follows, digit for digit; any other is text.
func workbook(t *testing.T, sheets ...[]string) File {
	t.Helper()
	book := excelize.NewFile()
	var errs []error
	for i, cells := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		_, err := book.NewSheet(name)
		errs = append(errs, err)
		for j, cell := range cells {
			if at := fmt.Sprint("B", j+1); cell != "" && cell[0] == '=' {
				errs = append(errs, book.SetCellDefault(name, at, cell[1:]))
			} else if cell != "" {
				errs = append(errs, book.SetCellStr(name, at, cell))
			}
		}
	}
	data, err := book.WriteToBuffer()
	if err := errors.Join(append(errs, err, book.Close())...); err != nil {
		t.Fatal(err)
	}
	return piped(data.String())
}

func TestWorkbookNumbers(t *testing.T) {
	f := workbook(t, []string{
		"", "Tweet ID", longID, "1811111111111110000", "=55", "=1.2345E7", "",
		"=1.81111111111111E+18", "=1811111111111110000", "=" + throughFloat(1811111111111111113), "1.2345E7",
	})
	expectOutcome(t, Tweet, f, longID+"|1811111111111110000|55|12345000 bad:8 bad:9 bad:10 bad:11")
}

func TestWorkbookSheets(t *testing.T) {
	accounts := []string{"handle", "ada"}
	expectOutcome(t, Account, workbook(t, nil, []string{"Notes", "Made in May"}, accounts), "@ada")
	expectRefusal(t, Account, workbook(t, accounts, accounts), `sheets "Sheet1" and "Sheet2"`)
}
