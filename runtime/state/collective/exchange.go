package collective

import (
	"fmt"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Exchange cuts in into a piece for each rank, and fills out, which is other memory, with the pieces for this one.
// Places, unless it is nil, has the place in out of the piece from each rank.
func (t *Task) Exchange(call Call, places []int, out, in *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, AllToAll, out, false, func(r *run) {
		size := len(r.group.ranks)
		length := in.Count() / size
		// TensorFlow joins the two ranks without a separator, which is ambiguous from 12 ranks on.
		key := func(from, to int) string {
			if size < 12 {
				return fmt.Sprintf("%d%d", from, to)
			}
			return fmt.Sprintf(":%d:%d", from, to)
		}
		r.together(2*size, func(i int) {
			peer := i / 2
			if i%2 == 0 {
				piece := elements(in, peer*length, length)
				defer piece.Release()
				r.send(key(r.rank, peer), peer, piece, false)
			} else {
				place := peer
				if places != nil {
					place = places[peer]
				}
				piece := elements(out, place*length, length)
				defer piece.Release()
				r.receive(key(peer, r.rank), peer, piece)
			}
		})
	})
	return nil
}
