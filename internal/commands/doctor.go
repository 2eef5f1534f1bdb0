package commands

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"sorsa-etl/extract/query"
	"sorsa-etl/internal/doctor"
	"sorsa-etl/internal/report"
	"sorsa-etl/internal/targets"
	"sorsa-etl/pipeline"
)

func (in *invocation) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "test the set-up, and what the program assumes of the API",
		Description: fmt.Sprintf("Spends at most %d requests, and stores no rows. Each check is held, broken or untested.\nExits 1 if one is broken.", doctor.MaxRequests),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "account", Usage: "test with the busy public account `HANDLE`", DefaultText: "NASA"},
			&cli.StringFlag{Name: "query", Usage: "test with the busy search `QUERY`", DefaultText: "nasa"},
			&cli.StringFlag{Name: "save", Usage: "write the report to `FILE` with every request and answer, but no key"},
		}, copies(jobFileFlag), jobFlags("warehouse", "rate", "price", "publish", "limiter"), copies(keyFileFlag, baseURLFlag, jsonFlag, logFormatFlag)),
		Action: in.doctor,
	}
}

func (in *invocation) doctor(c *cli.Context) error {
	job, jobErr := jobFrom(c)
	subjects, subjectsErr := doctorSubjects(c)
	env, err := in.withKeys(c, "doctor")
	if err := cmp.Or(jobErr, subjectsErr, err); err != nil {
		return err
	}
	var saved *os.File
	if c.IsSet("save") {
		saved, err = os.Create(c.String("save"))
		if err != nil {
			return pipeline.Usagef("--save: %w", err)
		}
	}
	in.note(fmt.Sprintf("this spends at most %d requests ($%.2f), and takes a minute or two", doctor.MaxRequests, job.Dollars(doctor.MaxRequests)))
	endProgress := in.showProgress(&env)
	found, err := doctor.Examine(c.Context, job, env, subjects)
	endProgress()
	var saveErr, printErr error
	if saved != nil {
		saveErr = saveExamination(saved, found)
	}
	if found.Checks != nil {
		printErr = in.print(c, found, func(p *report.Page) { report.Doctor(p, found) })
	}
	return cmp.Or(saveErr, err, printErr)
}

func doctorSubjects(c *cli.Context) (subjects doctor.Subjects, err error) {
	if c.IsSet("account") {
		account, err := targets.Parse(targets.Account, c.String("account"))
		if err != nil || !targets.IsHandle(account) {
			return subjects, pipeline.Usagef("--account takes a handle, such as @NASA")
		}
		subjects.Account = account[1:]
	}
	if c.IsSet("query") {
		parsed, err := query.Parse(c.String("query"))
		if err != nil {
			return subjects, pipeline.Usagef("--query: %w", err)
		}
		subjects.Query = parsed.Text
	}
	return subjects, nil
}

func saveExamination(file *os.File, found doctor.Report) error {
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		doctor.Report
		Exchanges []doctor.Exchange `json:"exchanges"`
	}{found, found.Exchanges})
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}
