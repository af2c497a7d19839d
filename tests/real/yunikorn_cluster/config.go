package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"path"
	"strconv"
	"strings"
)

// settings are the keys of both ConfigMaps, laid over each other as the shim does it.
type settings map[string]string

// overlay also returns a text that changes whenever either ConfigMap does.
func overlay(configMaps map[string]object) (settings, string) {
	all, version := settings{}, ""
	for _, name := range []string{"yunikorn-defaults", "yunikorn-configs"} {
		layer := configMaps[name]
		version += layer.Metadata.ResourceVersion + "/"
		maps.Copy(all, layer.Data)
		for key, packed := range layer.BinaryData {
			suffix := path.Ext(key)
			if !strings.EqualFold(suffix, ".gz") {
				all[strings.TrimSuffix(key, suffix)] = ""
			} else if text, err := gunzip(packed); err == nil {
				all[strings.TrimSuffix(key, suffix)] = string(text)
			}
		}
	}
	return all, version
}

func gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func (s settings) policyGroup() string {
	if group, set := s["service.policyGroup"]; set {
		return group
	}
	return "queues"
}

func (s settings) hotRefresh() bool {
	on, err := strconv.ParseBool(s["service.enableConfigHotRefresh"])
	return on || err != nil
}

func (s settings) extra() map[string]string {
	extra := maps.Clone(s)
	maps.DeleteFunc(extra, func(key, _ string) bool { return strings.HasSuffix(key, ".yaml") })
	return extra
}
