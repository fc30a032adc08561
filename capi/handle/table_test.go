package handle

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestBadTokensAreExplained(t *testing.T) {
	apples, pears := NewTable[int]("Apple"), NewTable[int]("Pear")
	stale := apples.Add(new(int))
	apples.Delete(stale, "")
	live := apples.Add(new(int))
	for token, says := range map[Token]string{
		0: "x is NULL", stale: "Apple that has been deleted", pears.Add(new(int)): "is a Pear, and must be",
		0x7f0000001000: "(0x7f0000001000) is not", live + 1: "Apple", live | 0xfffffff0: "Apple",
	} {
		if err := status.Try(func() { apples.Get(token, "x") }); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%#x gave %v, want %q", token, err, says)
		}
	}
}

func TestTokensStayValidAsTheTableGrows(t *testing.T) {
	table, tokens := NewTable[int]("Number"), make([]Token, 40*firstChunkSize)
	table.ShareWith(new(Directory))
	for i := range tokens {
		tokens[i] = table.Add(&i)
	}
	for i, token := range tokens {
		if got := *table.Delete(token, ""); got != i {
			t.Fatalf("token %d names %d", i, got)
		}
	}
}

func TestAnObjectIsRecycledOnceAndNeverWhileInUse(t *testing.T) {
	const rounds = 20000
	var recycled atomic.Int32
	table := NewRecyclingTable("Flag", func(live *atomic.Bool) {
		live.Store(false)
		recycled.Add(1)
	})
	var current atomic.Uintptr
	var threads sync.WaitGroup
	for range 3 {
		threads.Go(func() {
			for range rounds {
				made, flag := table.New()
				flag.Store(true)
				table.TryDelete(Token(current.Swap(uintptr(made))))
				found, use := table.Find(Token(current.Load()))
				if found != nil && !found.Load() {
					t.Error("an object in use has been recycled")
				}
				use.End()
			}
		})
	}
	threads.Wait()
	if recycled.Load() != 3*rounds-1 {
		t.Errorf("%d objects were recycled, want %d", recycled.Load(), 3*rounds-1)
	}
}

func TestNotesAreAppliedBeforeUseAndBeforeRecycling(t *testing.T) {
	var applied []Token
	table := NewRecyclingTable("Noted", func(*int) { applied = append(applied, 0) })
	table.OnNote(func(_ *int, note Token) { applied = append(applied, note) })
	token, _ := table.New()
	note := func(notes ...Token) {
		shared := table.Shared(token)
		shared.noteCount.Store(uint32(copy(shared.notes[:], notes)))
	}
	note(1, 2)
	_, use := table.Get(token, "")
	use.End()
	note(3)
	table.Delete(token, "")
	if !slices.Equal(applied, []Token{1, 2, 3, 0}) {
		t.Errorf("the order was %v", applied)
	}
}

func TestAnOwnedObjectCountsUntilItsLastUseEnds(t *testing.T) {
	released := 0
	table := NewOwningTable("Owner", func(*int) { released++ })
	expect := func(wantCount, wantReleased int) {
		t.Helper()
		if count := maps.Collect(Counts)["Owner"]; count != wantCount || released != wantReleased {
			t.Errorf("%d are counted and %d released, want %d and %d", count, released, wantCount, wantReleased)
		}
	}
	token := table.Add(new(int))
	_, use := table.Get(token, "")
	table.Delete(token, "")
	expect(1, 0)
	use.End()
	expect(0, 1)
	if s, _ := table.slotOf(token); s.object() != nil {
		t.Error("the slot keeps its object from being collected")
	}
}
