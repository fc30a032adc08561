package eager

import "slices"

// Thread holds what one of the caller's threads has chosen for itself in each context. A nil Thread has chosen nothing.
type Thread struct {
	choices []choice
}

type choice struct {
	context   *Context
	executor  *Executor
	policy    Policy
	mirroring Mirroring
}

func (t *Thread) choiceIn(c *Context) choice {
	if t != nil {
		for _, chosen := range t.choices {
			if chosen.context == c {
				return chosen
			}
		}
	}
	return choice{c, c.executor, c.Options.Policy, c.Options.Mirroring}
}

func (t *Thread) choose(chosen choice) {
	t.choices = append(slices.DeleteFunc(t.choices, func(old choice) bool {
		return old.context == chosen.context || old.context.closing.Err() != nil
	}), chosen)
}

// Executor returns the executor of the ops that the thread runs in c.
func (t *Thread) Executor(c *Context) *Executor { return t.choiceIn(c).executor }

// SetExecutor chooses the executor of the ops that the thread runs in c.
func (t *Thread) SetExecutor(c *Context, executor *Executor) {
	t.choose(choice{c, executor, t.Policy(c), t.Mirroring(c)})
}

// Policy returns the placement policy of the ops that the thread runs in c.
func (t *Thread) Policy(c *Context) Policy { return t.choiceIn(c).policy }

// SetPolicy chooses the placement policy of the ops that the thread runs in c.
func (t *Thread) SetPolicy(c *Context, policy Policy) {
	t.choose(choice{c, t.Executor(c), policy, t.Mirroring(c)})
}

// Mirroring returns the mirroring policy of the ops that the thread runs in c.
func (t *Thread) Mirroring(c *Context) Mirroring { return t.choiceIn(c).mirroring }

// SetMirroring chooses the mirroring policy of the ops that the thread runs in c.
func (t *Thread) SetMirroring(c *Context, mirroring Mirroring) {
	t.choose(choice{c, t.Executor(c), t.Policy(c), mirroring})
}
