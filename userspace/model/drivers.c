// SPDX-License-Identifier: Apache-2.0
#include "model/drivers.h"

#include "base/memory.h"
#include "base/text.h"
#include "driver_table.h"

#define DRIVER_ROW(bus, module, library, ...)                                                      \
	{ .bus_driver = bus, .rdma_module = module, .provider = library, __VA_ARGS__ },
static const struct rdma_driver drivers[] = { DRIVERS(DRIVER_ROW) };

const struct rdma_driver *rdma_driver_named(const char *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (text_equal(drivers[i].bus_driver, module) ||
		    text_equal(drivers[i].rdma_module, module))
			return &drivers[i];
	}
	return NULL;
}

struct rdma_driver driver_of(const struct adapter *adapter)
{
	const struct rdma_driver *driver = rdma_driver_named(adapter->driver);

	return driver ? *driver : (struct rdma_driver){ 0 };
}

const char *software_driver_described_as(const char *node_description)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (drivers[i].node_description &&
		    text_equal(drivers[i].node_description, node_description))
			return drivers[i].rdma_module;
	}
	return NULL;
}

bool adapter_is_software(const struct adapter *adapter)
{
	return driver_of(adapter).node_description != NULL;
}

bool adapter_is_iwarp(const struct adapter *adapter)
{
	return text_equal(adapter->node_type, "RNIC");
}

bool adapter_has_dead_psns(const struct adapter *adapter)
{
	return adapter_is_iwarp(adapter) || driver_of(adapter).dead_psns;
}
