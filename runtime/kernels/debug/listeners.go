package debug

import "sync"

var listeners struct {
	sync.Mutex
	all []func(text string)
}

// AddListener makes what PrintV2 would write to a stream go to the listeners in its place. A listener may be called
// on several threads at once.
func AddListener(listener func(text string)) {
	listeners.Lock()
	defer listeners.Unlock()
	listeners.all = append(listeners.all, listener)
}

// tellListeners reports whether there are any.
func tellListeners(text string) bool {
	listeners.Lock()
	all := listeners.all
	listeners.Unlock()
	for _, listener := range all {
		listener(text)
	}
	return len(all) > 0
}
