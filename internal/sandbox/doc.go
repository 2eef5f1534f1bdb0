// Package sandbox is a seeded simulation of the Sorsa API that knows its own
// ground truth and counts what it bills.
//
// A [World] holds invented accounts and tweets. Its methods tell the truth as
// plain structs and change it between runs. A [Server] is an [net/http.Handler]
// that shows a World the way the real API would, with its rate limits, faults
// and quirks (see [Quirk] and [Lie]). The package shares no code or types with the
// client, so a wrong field name on one side cannot cancel out on the other.
//
//	srv := sandbox.New(sandbox.Config{
//		Accounts: []sandbox.Account{{Handle: "big", Followers: 40_000}},
//		Topics:   []sandbox.Topic{{Word: "launch", Tweets: 48_000, BurstShare: 0.5}},
//	})
//	api := httptest.NewServer(srv)
//	// Collect from api.URL, then compare with srv.Followers("big") and srv.Stats().
//
// # Determinism
//
// The same Config gives the same world and the same pages. Only latency, faults,
// lies and the tweets that a long search chain skips vary from request to request.
// Account ids, text and counts do not depend on Config.Now; tweet ids and times do.
//
// # Fake clocks
//
// The server starts no goroutines and waits only on timers, so it runs inside a
// [testing/synctest] bubble when a RoundTripper calls it directly. A bubble's
// clock starts in 2000, before snowflake ids. For any Now before 2021 ids still
// rise with time but count from an earlier epoch; sleep to a later date before
// calling [New] to get ids that decode to their true time.
//
// # Choices where the real API is unknown
//
//   - Every request that passes the key, rate and quota checks is billed, even if it fails.
//   - A protected account shows its profile, and answers 404 for everything else.
//     A suspended one answers 404 throughout.
//   - A search word matches that word or its hashtag, but not a handle or a link.
//   - Only name:value terms count towards the limit of 22 search operators.
//   - A cursor works only for the listing that issued it; any other gives 400.
package sandbox
