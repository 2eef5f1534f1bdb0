package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sorsa-etl/load/archive"
	"sorsa-etl/load/merge"
	"sorsa-etl/schemas"
	"sorsa-etl/transform"
	"sorsa-etl/transform/tweettext"
)

// remerge mends the accounts and tweets that format 1 merged wrongly. It finds
// the sightings that today's rules treat differently, takes each such row back
// to before the first of them, and merges its sightings from there on again.
// It also loads the fields that format 1 dropped.
func remerge(tx *merge.Tx, responses archive.Archive) error {
	if err := stageSuspects(tx, responses); err != nil {
		return err
	}
	wrong := make(map[entity]rewound)
	for _, of := range []struct {
		table           *schemas.Table
		suspects, named string
	}{{schemas.Users, suspectUsers, "username IS NOT NULL"}, {schemas.Tweets, suspectTweets, "full_text IS NOT NULL"}} {
		if err := rewind(tx, of.table, of.suspects); err != nil {
			return fmt.Errorf("%s: %w", of.table.Name, err)
		}
		err := tx.EachRow("SELECT id, last_seen_at, afresh, "+of.named+" FROM "+of.table.Name+" JOIN wrong USING (id)", func(row schemas.Row) {
			wrong[entity{of.table, row[0].Int}] = rewound{lastSeen: row[1].Int, afresh: row[2].Bool(), named: row[3].Bool()}
		})
		if err != nil {
			return err
		}
	}
	if err := mergeAgain(tx, responses, wrong); err != nil {
		return err
	}
	// A row that could not be made anew has lost its history.
	return cmp.Or(merge.CompleteHistory(tx), tx.Exec("DROP TABLE suspects; DROP TABLE wrong"))
}

type entity struct {
	table *schemas.Table
	id    int64
}

type rewound struct {
	lastSeen int64
	// afresh means that no dated sighting is left to go on from, so the row is made anew.
	afresh bool
	// named means that it has a text or a handle, so a stub is not enough to make it anew.
	named bool
}

// What can be suspect about a sighting. One that is blank in a text that can be deleted has that column's name.
const (
	// reasonRead is no suspicion: it records that a response of that time is in the archive.
	reasonRead = "read"
	reasonStub = "stub"
	// reasonText is a tweet that is withheld, or may be cut.
	reasonText = "text"
	// reasonUser is an account that is a stub, or from Sorsa's own index.
	reasonUser = "user"
)

var suspectColumns = []schemas.Column{
	schemas.Users.Columns[0], schemas.UserHistory.Columns[1], schemas.Rejects.Columns[schemas.Rejects.Index("reason")],
}

func stageSuspects(tx *merge.Tx, responses archive.Archive) error {
	var readErr error
	err := tx.Stage("suspects", suspectColumns, func(yield func(schemas.Row) bool) {
		readErr = eachResponse(responses, func(observed schemas.Cell, changes []schemas.Change) error {
			rows := []schemas.Row{{schemas.Cell{}, observed, schemas.Text(reasonRead)}}
			for _, change := range changes {
				for _, reason := range suspicions(change, observed) {
					rows = append(rows, schemas.Row{change.Row[0], observed, schemas.Text(reason)})
				}
			}
			for _, row := range rows {
				if !yield(row) {
					return errStaging
				}
			}
			return nil
		})
	})
	return cmp.Or(err, readErr)
}

var errStaging = errors.New("staging has failed")

var (
	tweetText      = schemas.Tweets.Index("full_text")
	tweetRetweeted = schemas.Tweets.Index("retweeted_tweet_id")
)

func suspicions(change schemas.Change, observed schemas.Cell) (reasons []string) {
	row := change.Row
	switch change.Table {
	case schemas.Tweets:
		text := row[tweetText].Text
		if transform.IsStub(change) {
			return []string{reasonStub}
		}
		if tweettext.IsNotice(text) || tweettext.MayBeCut(text) && !row[tweetRetweeted].Known {
			return []string{reasonText}
		}
	case schemas.Users:
		// A profile from the index no longer has its response's time.
		if transform.IsStub(change) || transform.IsBareUser(row) || row[len(row)-1] != observed {
			return []string{reasonUser}
		}
		for i, cell := range row {
			if column := &schemas.Users.Columns[i]; column.Clearable && cell.Known && cell.Text == "" {
				reasons = append(reasons, column.Name)
			}
		}
	}
	return reasons
}

const (
	suspectTweets = "FROM suspects WHERE reason IN ('" + reasonStub + "', '" + reasonText + "')"
	// A blank matters only if there was a text for it to erase.
	suspectUsers = "FROM suspects WHERE reason = '" + reasonUser + `'
		UNION ALL
		SELECT suspects.* FROM suspects JOIN (
			SELECT user_id AS id, min(coalesce(observed_at, '-infinity')) FILTER (description IS NOT NULL) AS bio_since,
				min(coalesce(observed_at, '-infinity')) FILTER (location IS NOT NULL) AS location_since
			FROM user_history GROUP BY user_id
		) USING (id) WHERE observed_at >= CASE reason WHEN 'description' THEN bio_since WHEN 'location' THEN location_since END
		UNION ALL
		SELECT suspects.* FROM suspects JOIN users USING (id) WHERE reason = 'profile_background_image_url' AND profile_background_image_url IS NOT NULL`
)

// rewind puts the suspect ids in the table "wrong", and takes their history and
// their tracked values back to before the first suspect sighting. A row is left
// as it is if a response that has changed it since is no longer in the archive.
func rewind(tx *merge.Tx, table *schemas.Table, suspects string) error {
	history, key := table.History.Name, table.History.Columns[0].Name
	err := tx.Exec(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE wrong AS
			SELECT id, min(observed_at) AS since, bool_or(reason IN ('%[6]s', '%[7]s')) AS afresh FROM (%[1]s) GROUP BY id;
		UPDATE wrong SET since = NULL WHERE id IN (
			SELECT id FROM (SELECT %[4]s AS id, observed_at FROM %[3]s UNION ALL SELECT id, last_seen_at FROM %[2]s) JOIN wrong USING (id)
			ANTI JOIN (SELECT observed_at FROM suspects WHERE reason = '%[5]s') USING (observed_at) WHERE observed_at >= since)`,
		suspects, table.Name, history, key, reasonRead, reasonStub, reasonUser))
	if err != nil {
		return err
	}
	_, err = tx.Change(table.History, fmt.Sprintf("DELETE FROM %s USING wrong WHERE %s = wrong.id AND observed_at >= since", history, key))
	if err != nil {
		return err
	}
	var set []string
	for _, column := range schemas.Names(table.History.Columns[2:]) {
		set = append(set, column+" = earlier."+column)
	}
	_, err = tx.Change(table, fmt.Sprintf(`UPDATE %[1]s SET last_seen_at = earlier.observed_at, %[2]s FROM (
			SELECT wrong.id, h.* EXCLUDE (_part) FROM wrong LEFT JOIN %[3]s h ON h.%[4]s = wrong.id WHERE since IS NOT NULL
			QUALIFY row_number() OVER (PARTITION BY wrong.id ORDER BY h.observed_at DESC NULLS LAST) = 1
		) earlier WHERE earlier.id = %[1]s.id`, table.Name, strings.Join(set, ", "), history, key))
	if err == nil {
		err = tx.Exec("UPDATE wrong SET afresh = false WHERE id IN (SELECT id FROM " + table.Name + " SEMI JOIN wrong USING (id) WHERE last_seen_at IS NOT NULL)")
	}
	if err == nil {
		_, err = tx.Change(table.History, fmt.Sprintf("DELETE FROM %s USING wrong WHERE %s = wrong.id AND afresh", history, key))
	}
	return err
}

// withNewFields holds the tables whose responses had fields that format 1 dropped.
var withNewFields = []*schemas.Table{schemas.UserAbout, schemas.NewFollows, schemas.TopFollowing}

const mergeBatchBytes = 8 << 20

// mergeAgain merges the sightings of the wrong entities. One from before the
// stored row is in its history already, so it goes undated: it can still bring a whole text.
func mergeAgain(tx *merge.Tx, responses archive.Archive, wrong map[entity]rewound) error {
	batch := new(merge.Batch)
	err := eachResponse(responses, func(_ schemas.Cell, changes []schemas.Change) error {
		for _, change := range changes {
			which, times := entity{change.Table, change.Row[0].Int}, change.Row[len(change.Row)-2:]
			stored, isWrong := wrong[which]
			switch {
			case !isWrong && !slices.Contains(withNewFields, change.Table), stored.afresh && stored.named && transform.IsStub(change):
				continue
			case stored.afresh:
				batch.Add(change.Table.Remove(change.Row[0]))
				wrong[which] = rewound{}
			case isWrong && times[1].Int < stored.lastSeen:
				clear(times)
			}
			batch.Add(change)
		}
		if batch.Bytes < mergeBatchBytes {
			return nil
		}
		full := batch
		batch = new(merge.Batch)
		return tx.MergeBatch(full)
	})
	if err != nil {
		return err
	}
	return tx.MergeBatch(batch)
}
