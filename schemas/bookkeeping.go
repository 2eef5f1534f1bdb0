package schemas

// Bookkeeping lists the tables that describe the DuckDB file itself, and so are
// not published.
var Bookkeeping = []*Table{Meta, Unpublished}

// Meta says which warehouse and which publish the file belongs to.
var Meta = declare(Table{Name: "etl.meta", Comment: "One row that describes this file.", NoParts: true},
	own("format_version", bigint, "The layout of the warehouse. A program refuses one newer than its own."),
	own("warehouse", text, "A random id that parquet/manifest.json shares."),
	own("generation", bigint, "The last publish that this file began."),
	own("last_commit", bigint, "The number of the last commit that is in the tables. The inbox may hold those that follow."),
	own("views", text, "A hash of the views, which are made again when it changes."),
	own("vector_bytes", bigint, "About the most text in 2,048 rows that follow each other, for which a writer reserves memory."))

// Unpublished marks the parts whose files are behind the tables.
var Unpublished = declare(Table{Name: "etl.unpublished", Comment: "One row for each Parquet file that a commit has left behind.", NoParts: true},
	own("commit_id", bigint, "The commit."),
	own("table_name", text, "The table."),
	own("part", bigint, "The number of the file."))
