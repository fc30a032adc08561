package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
)

var deviceLists = handle.NewTable[device.Set]("TF_DeviceList")

func deviceAt(list *device.Set, index int) *device.Device {
	if index < 0 || index >= len(*list) {
		status.Refusef("index is %d, and the list has %d devices", index, len(*list))
	}
	return (*list)[index]
}

func TF_DeleteDeviceList(list token)          { deviceLists.Delete(list, "list") }
func TF_DeviceListCount(list *device.Set) int { return len(*list) }

func TF_DeviceListName(list *device.Set, index int) cString {
	return lastingStrings.get(deviceAt(list, index).FullName)
}

func TF_DeviceListType(list *device.Set, index int) cString {
	return lastingStrings.get(deviceAt(list, index).Name.Type)
}

func TF_DeviceListMemoryBytes(list *device.Set, index int) int {
	deviceAt(list, index)
	return device.MemoryBytes
}

func TF_DeviceListIncarnation(list *device.Set, index int) uint64 {
	return deviceAt(list, index).Incarnation
}
