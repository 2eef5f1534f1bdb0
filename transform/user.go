package transform

import (
	"sorsa-etl/schemas"
	"sorsa-etl/transform/tweettext"
)

var (
	userBio      = schemas.Users.Index("description")
	userFullOnly = schemas.Users.Index(schemas.Users.FullOnly)
)

// user emits an account as it is now, and returns its id.
func (r *reader) user() (id schemas.Cell, err error) { return r.userAt(r.seen, nil) }

// userAt emits an account as it was at a time, and returns its id.
func (r *reader) userAt(seen schemas.Cell, other otherField) (id schemas.Cell, err error) {
	row := r.buffer.newRow(schemas.Users)
	if err := r.object(schemas.Users, row, other); err != nil || !row[0].Known {
		return id, err
	}
	if isStub(row, userSubstance) {
		r.emitStub(schemas.Users, row)
		return row[0], nil
	}
	if IsBareUser(row) {
		dropBlanks(row)
	}
	withheld := tweettext.IsNotice(row[userBio].Text)
	if withheld {
		row[userBio] = schemas.Cell{}
	}
	if withheld || !row[userFullOnly].Known {
		dropBlankTexts(row)
	}
	r.emitEntity(schemas.Users, row, seen)
	return row[0], nil
}

// dropBlankTexts is for a copy in which a blank does not show that the owner has deleted the text.
func dropBlankTexts(user schemas.Row) {
	for i := range user {
		if schemas.Users.Columns[i].Clearable {
			user[i] = schemas.Text(user[i].Text)
		}
	}
}

// eachUser reads a list of accounts, and calls link for each usable one.
func (r *reader) eachUser(link func(id schemas.Cell)) error {
	return r.list("users", func() error {
		id, err := r.user()
		if err == nil && r.item(id) {
			link(id)
		}
		return err
	})
}

// Users reads a batch of accounts.
func Users(r *reader) error { return r.eachUser(func(schemas.Cell) {}) }

// FoundUsers reads a page of accounts, and records what returned them.
func FoundUsers(r *reader) error {
	return r.eachUser(func(id schemas.Cell) { r.emitSource(schemas.UserSources, id) })
}

// Members reads a page of the accounts that belong to the target. The table's
// owner column takes the target, and the other key column each account.
func Members(table *schemas.Table, owner string) Shape {
	ownerAt := table.Index(owner)
	return func(r *reader) error {
		target := idCell(r.Target.ID)
		return r.eachUser(func(id schemas.Cell) {
			row := table.NewRow(id, id, r.seen, r.seen)
			row[ownerAt] = target
			r.emit(table, row)
		})
	}
}

// VerifiedFollowers reads a page of followers that is only a part of the list.
func VerifiedFollowers(r *reader) error {
	target := idCell(r.Target.ID)
	return r.eachUser(func(id schemas.Cell) {
		r.emit(schemas.Follows, schemas.Follows.NewRow(id, target, r.seen, r.seen))
		r.emitSource(schemas.UserSources, id)
	})
}

// Related reads accounts that carry facts about their tie to the target, such
// as a score. The owner column takes the target and the member column each
// account. The profiles come from Sorsa's own index and are of unknown age, so
// they are undated, and only fill blanks.
func Related(table *schemas.Table, owner, member string) Shape {
	ownerAt, memberAt := table.Index(owner), table.Index(member)
	return func(r *reader) error {
		return r.list("users", func() error {
			row := r.observation(table, ownerAt)
			id, err := r.userAt(schemas.Cell{}, func(key []byte) error {
				i, ok := fieldsOf[table].find(key)
				if !ok {
					return r.skipUnknown(schemas.Users, key)
				}
				cell, err := readCell(r.json, &table.Columns[i])
				if cell.Known { // a field can come under two names
					row[i] = cell
				}
				return err
			})
			if err == nil && r.item(id) {
				row[memberAt] = id
				r.emit(table, row)
			}
			return err
		})
	}
}
