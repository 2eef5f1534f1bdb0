package schemas

// Origin keeps invented and real rows apart.
var Origin = declare(Table{Name: "etl.origin", Comment: "One row, once anything has been collected: which kind of server it came from.", KeyLen: 1},
	own("server", text, "real, or sandbox. A warehouse refuses the other kind."),
	own("host", text, "Where that server last answered."))

// UnknownJob is the file of the job that stands for all those that ran in format 1.
const UnknownJob = "(unknown)"

// Jobs holds what a job file means for the other runs on its warehouse.
var Jobs = declare(Table{Name: "etl.jobs", Comment: "One row for each job file that runs on the warehouse, as it was at its last run.", KeyLen: 1},
	own("file", text, "Its absolute path."),
	own("relative_file", text, "Its path from the warehouse's folder."),
	own("host", text, "The name of the machine that it ran on."),
	own("day_budget", bigint, "Its budget.day, which binds every run."),
	own("month_budget", bigint, "Its budget.month, which binds every run."))

// Refetches lets the same command continue a refetch.
var Refetches = declare(Table{Name: "etl.refetches", Comment: "One row for each target of a --refetch that is unfinished.", KeyLen: 4},
	sourceName, kind,
	own("scope", text, "The since, until and subject or query, as they were given."),
	own("target", text, "The id, handle or query, as the source lists it."))
