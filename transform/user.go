package transform

import "sorsa-etl/schemas"

// user emits an account and returns its id.
func (r *reader) user(other otherField) (id schemas.Cell, err error) {
	row := schemas.Users.NewRow()
	if err := r.object(schemas.Users, row, other); err != nil || !row[0].Known {
		return id, err
	}
	r.emitEntity(schemas.Users, row)
	return row[0], nil
}

// eachUser reads a list of accounts, and calls link for each usable one.
func (r *reader) eachUser(link func(id schemas.Cell)) error {
	return r.list("users", func() error {
		id, err := r.user(nil)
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
// account.
func Related(table *schemas.Table, owner, member string) Shape {
	ownerAt, memberAt := table.Index(owner), table.Index(member)
	return func(r *reader) error {
		return r.list("users", func() error {
			row := r.observation(table, ownerAt)
			id, err := r.user(func(key []byte) (err error) {
				i, ok := fieldsOf[table].find(key)
				if !ok {
					return r.skipUnknown(schemas.Users, key)
				}
				row[i], err = readCell(r.json, &table.Columns[i])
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
