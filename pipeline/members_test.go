package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// memberList is one of the sandbox's lists of accounts that have no count to check a walk by.
type memberList struct {
	kind, table string
	id          int64
	members     func(*sandbox.World) []sandbox.User
	set         func(w *sandbox.World, handle string, in bool) error
}

func forEachMemberList(t *testing.T, test func(*apptest.Rig, memberList)) {
	t.Parallel()
	for _, list := range []memberList{
		{"list-members", "list_members", sandbox.ListID, (*sandbox.World).ListMembers, (*sandbox.World).SetListMember},
		{"list-followers", "list_followers", sandbox.ListID, (*sandbox.World).ListFollowers, (*sandbox.World).SetListFollower},
		{"community-members", "community_members", sandbox.CommunityID, (*sandbox.World).CommunityMembers, (*sandbox.World).SetCommunityMember},
	} {
		t.Run(list.kind, func(t *testing.T) { inWorld(t, evenPages, func(r *apptest.Rig) { test(r, list) }) })
	}
}

func (l memberList) pullNextWeek(r *apptest.Rig, want pipeline.Status, flags ...string) {
	r.T.Helper()
	time.Sleep(7 * oneDay)
	r.Must(want, append([]string{"pull", l.kind, decimal(l.id)}, flags...)...)
}

// spells lists an account's spells, oldest first, each as "ended" or "open".
func (l memberList) spells(r *apptest.Rig, user sandbox.User) string {
	r.T.Helper()
	return joined(r.Column(fmt.Sprintf(
		"SELECT if(ended_at IS NULL, 'open', 'ended') FROM %s WHERE user_id = %d ORDER BY first_seen_at", l.table, user.ID)))
}

func TestMembersJoinLeaveAndReturn(t *testing.T) {
	forEachMemberList(t, func(r *apptest.Rig, list memberList) {
		world := r.API.World
		list.pullNextWeek(r, pipeline.Done)
		leaver := list.members(world)[2]
		joiner, err := world.AddAccount("joiner")
		succeed(r, err, list.set(world, joiner.Username, true), list.set(world, leaver.Username, false))

		list.pullNextWeek(r, pipeline.Done)
		wantEqual(r, "after joining", list.spells(r, joiner), "[open]")
		wantEqual(r, "after one miss", list.spells(r, leaver), "[open]")
		list.pullNextWeek(r, pipeline.Done)
		wantEqual(r, "after two misses", list.spells(r, leaver), "[ended]")

		succeed(r, list.set(world, leaver.Username, true))
		list.pullNextWeek(r, pipeline.Done)
		wantEqual(r, "after returning", list.spells(r, leaver), "[ended open]")
		r.WantIDs("SELECT user_id FROM "+list.table+" WHERE ended_at IS NULL", apptest.UserIDs(list.members(world)))
		r.WantIDs("SELECT user_id FROM "+list.table+" WHERE ended_at IS NOT NULL", []int64{leaver.ID})
		r.Must(pipeline.Done, "verify")
	})
}

func TestAMemberWhoIsMissedOnceKeepsOneSpell(t *testing.T) {
	forEachMemberList(t, func(r *apptest.Rig, list memberList) {
		member := list.members(r.API.World)[2]
		for _, shown := range []bool{true, false, true, false} {
			succeed(r, list.set(r.API.World, member.Username, shown))
			list.pullNextWeek(r, pipeline.Done)
		}
		wantEqual(r, "spells", list.spells(r, member), "[open]")
	})
}

func TestAnUnfinishedWalkEndsNoMembership(t *testing.T) {
	forEachMemberList(t, func(r *apptest.Rig, list memberList) {
		// These fill more than a page of any of the lists.
		for _, user := range r.API.Crowd(210) {
			succeed(r, list.set(r.API.World, user.Username, true))
		}
		list.pullNextWeek(r, pipeline.Done)
		leaver := list.members(r.API.World)[2]
		succeed(r, list.set(r.API.World, leaver.Username, false))
		list.pullNextWeek(r, pipeline.Done)

		ended := "SELECT user_id FROM " + list.table + " WHERE ended_at IS NOT NULL"
		list.pullNextWeek(r, pipeline.Paused, "--max-requests", "1")
		r.WantIDs(ended, nil)
		r.Must(pipeline.Done, "pull", list.kind, decimal(list.id))
		r.WantIDs(ended, []int64{leaver.ID})
	})
}
