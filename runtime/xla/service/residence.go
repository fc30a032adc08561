package service

import "fmt"

// residence records that a program is loaded on a device. Devices share one copy of the steps and constants, and
// each is charged for it.
type residence struct {
	executable *Executable
	device     *Device
	bytes      int
	runs       int
	// kept says that the program stays after its runs. A run that fails, or that began before a flush, does not set it.
	kept    bool
	flushes int
}

// visit keeps a program loaded for the length of one run.
type visit struct {
	*residence
	flushesBefore int
}

// load makes sure that e is loaded until the visit ends.
func (d *Device) load(e *Executable) (visit, error) {
	d.service.loading.Lock()
	defer d.service.loading.Unlock()
	r := d.loaded[e]
	if r == nil {
		r = &residence{executable: e, device: d, bytes: e.program.ProgramBytes()}
		if err := d.arena.Charge(r.bytes); err != nil {
			return visit{}, fmt.Errorf("loading the program on device %d: %w", d.ordinal, err)
		}
		if d.loaded == nil {
			d.loaded = map[*Executable]*residence{}
		}
		d.loaded[e], e.loadedOn[d] = r, r
	}
	r.runs++
	return visit{r, r.flushes}, nil
}

func (v visit) end(succeeded bool) {
	v.device.service.loading.Lock()
	defer v.device.service.loading.Unlock()
	v.runs--
	v.kept = v.kept || succeeded && v.flushes == v.flushesBefore
	v.leaveIfUnused()
}

func (r *residence) flush() {
	r.kept = false
	r.flushes++
	r.leaveIfUnused()
}

func (r *residence) leaveIfUnused() {
	if r.kept || r.runs > 0 {
		return
	}
	e := r.executable
	r.device.arena.Refund(r.bytes)
	delete(r.device.loaded, e)
	delete(e.loadedOn, r.device)
	if len(e.loadedOn) == 0 {
		e.program.Unload()
	}
}

// FlushPrograms unloads every program from the device. One that is running goes when its runs end.
func (d *Device) FlushPrograms() {
	d.service.loading.Lock()
	defer d.service.loading.Unlock()
	for _, r := range d.loaded {
		r.flush()
	}
}
