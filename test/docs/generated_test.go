package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/doctor"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/schemas"
)

// checkGenerated compares the marked parts of a page with what they should hold,
// or rewrites them for `make docs`.
func checkGenerated(t *testing.T, page string, parts map[string]string) {
	t.Helper()
	current := read(page)
	wanted := current
	for name, content := range parts {
		begin, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
		before, rest, _ := strings.Cut(wanted, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			t.Fatalf("%s has no part marked %q", page, name)
		}
		wanted = before + begin + "\n" + strings.TrimSpace(content) + "\n\n" + end + after
	}
	switch {
	case wanted == current:
	case os.Getenv("SORSA_ETL_WRITE_DOCS") != "1":
		t.Errorf("%s is stale; run `make docs`", page)
	default:
		if err := os.WriteFile(filepath.Join(root, page), []byte(wanted), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func header(titles ...string) string {
	return row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func row(cells ...string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return line + "\n"
}

// code sets names as code, and leaves out empty ones.
func code(names ...string) string {
	var set []string
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			set = append(set, "`"+name+"`")
		}
	}
	return strings.Join(set, ", ")
}

func TestGeneratedCommands(t *testing.T) {
	list, flags := header("Command", "Does"), flagIndex{takenBy: make(map[flagHelp][]string)}
	for _, command := range allHelp() {
		list += row(code(command.name+" "+command.arguments), command.summary)
		for _, flag := range command.flags {
			flags.add(flag, command.name)
		}
	}
	job, source := settingsTable(t, &flags, settings.Job), settingsTable(t, &flags, settings.Source)
	others := header("Flag", "Commands", "Default", "Meaning")
	for _, flag := range flags.unlisted {
		others += row(code("--"+flag.name+" "+flag.value), flags.commands(flag), flag.byDefault, flag.meaning)
	}
	checkGenerated(t, "docs/commands.md", map[string]string{
		"commands": list, "job settings": job, "source settings": source, "other flags": others,
	})
}

// flagIndex holds each distinct flag once, with the commands that take it.
type flagIndex struct {
	unlisted []flagHelp
	takenBy  map[flagHelp][]string
}

func (x *flagIndex) add(flag flagHelp, command string) {
	if x.takenBy[flag] == nil {
		x.unlisted = append(x.unlisted, flag)
	}
	x.takenBy[flag] = append(x.takenBy[flag], command)
}

func (x *flagIndex) commands(flag flagHelp) string { return strings.Join(x.takenBy[flag], ", ") }

// settingsTable lists the settings that have a key, and takes their flags off the unlisted.
func settingsTable[T any](t *testing.T, flags *flagIndex, all []settings.Setting[T]) string {
	table := header("Flag", "Key", "Commands", "Default", "Meaning")
	for _, s := range all {
		if s.Key == "" {
			continue
		}
		i := slices.IndexFunc(flags.unlisted, func(f flagHelp) bool {
			return f.name == s.Flag && f.meaning == strings.ReplaceAll(s.Usage, "`", "") && f.byDefault == s.Default
		})
		if i < 0 {
			t.Fatalf("no command's help shows --%s", s.Flag)
		}
		flag := flags.unlisted[i]
		flags.unlisted = slices.Delete(flags.unlisted, i, i+1)
		table += row(code("--"+flag.name+" "+flag.value), code(s.Key), flags.commands(flag), s.Default, s.Usage)
	}
	return table
}

func TestGeneratedKinds(t *testing.T) {
	var text, group string
	for _, kind := range plan.Kinds {
		title := "By " + kind.Takes.String()
		if kind.Second == plan.SecondSubject {
			title = "Checks"
		}
		if title != group {
			group = title
			text += fmt.Sprintf("\n## %s\n\nEach target is %s.\n\n", title, kind.Takes.Help()) + header("Kind", "Collects", "Endpoint", "Table", "Refresh")
		}
		table := fmt.Sprintf("[%s](tables.md#%s)", code(kind.Table.Name), anchorOf(kind.Table.Name))
		text += row(code(kind.Name), kind.About, code(kind.Endpoint.Path), table, strings.TrimPrefix(kind.Cadence(), "refresh "))
	}
	checkGenerated(t, "docs/kinds.md", map[string]string{"kinds": text})
}

func TestGeneratedAssumptions(t *testing.T) {
	tables := map[bool]string{true: header("Check", "Assumption", "If it is wrong"), false: header("About", "Assumption", "If it is wrong")}
	for _, a := range doctor.Assumptions {
		tables[a.Testable()] += row(code(a.Name), a.Says, a.IfWrong)
	}
	checkGenerated(t, "docs/api-assumptions.md", map[string]string{"tested": tables[true], "not tested": tables[false]})
}

func TestGeneratedTables(t *testing.T) {
	stored := schemas.Tweets.Stored()
	part := stored[len(stored)-1]
	text := fmt.Sprintf("Every table but `responses` ends with the column %s (%s). %s\n", code(part.Name), schemas.SQLType(part.Type), part.Comment)
	text += "\n## Views\n\n" + viewsTable(t)
	text += "\n## Data\n" + describe(schemas.Data...)
	text += "\n## Archive\n" + describe(schemas.Responses)
	text += "\n## State\n" + describe(schemas.State...)
	checkGenerated(t, "docs/tables.md", map[string]string{"tables": text})
}

func describe(tables ...*schemas.Table) (text string) {
	for _, table := range tables {
		text += fmt.Sprintf("\n### %s\n\n%s Key: %s.\n\n", table.Name, table.Comment, code(table.Unique()...)) + header("Column", "Type", "Meaning")
		for _, column := range table.Columns {
			text += row(code(column.Name), strings.ReplaceAll(schemas.SQLType(column.Type), `"`, ""), column.Comment)
		}
	}
	return text
}

// viewsTable asks DuckDB for the views' columns, which only their SQL declares.
func viewsTable(t *testing.T) string {
	table := header("View", "Shows", "Columns")
	apptest.Simulate(t, sandbox.Config{}, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "pull", "users", "duckdb")
		columns := make(map[string][]string)
		for _, c := range apptest.Decode[struct{ Owner, Name string }](r,
			"SELECT table_name AS owner, column_name AS name FROM duckdb_columns() WHERE schema_name = 'main' ORDER BY column_index") {
			columns[c.Owner] = append(columns[c.Owner], c.Name)
		}
		for _, view := range schemas.Views {
			table += row(code(view.Name), view.Comment, code(columns[view.Name]...))
		}
	})
	return table
}

func TestChangelogNamesTheFormat(t *testing.T) {
	named := captures(regexp.MustCompile(`warehouse format (\d+)`), read("CHANGELOG.md"))
	if len(named) == 0 || named[0] != fmt.Sprint(schemas.FormatVersion) {
		t.Errorf("CHANGELOG.md names the formats %v, and the newest is %d", named, schemas.FormatVersion)
	}
}
