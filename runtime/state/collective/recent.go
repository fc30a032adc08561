package collective

// recent is a map that keeps at least its last recentCount entries, and at most twice as many.
type recent[K comparable, V any] struct{ newer, older map[K]V }

const recentCount = 1 << 14

func (r *recent[K, V]) get(key K) (V, bool) {
	if value, found := r.newer[key]; found {
		return value, true
	}
	value, found := r.older[key]
	return value, found
}

func (r *recent[K, V]) put(key K, value V) {
	if r.newer == nil || len(r.newer) == recentCount {
		r.older, r.newer = r.newer, map[K]V{}
	}
	r.newer[key] = value
}

type recentIDs struct{ recent[int64, struct{}] }

// add reports whether id is new.
func (r *recentIDs) add(id int64) bool {
	if _, seen := r.get(id); seen && id != 0 {
		return false
	}
	r.put(id, struct{}{})
	return true
}
