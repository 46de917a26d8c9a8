// SPDX-License-Identifier: Apache-2.0
#include "model/drivers.h"

#include "base/memory.h"
#include "base/text.h"

static const struct traits {
	const char *driver;
	const char *node_description; /* by which a software device is known */
	bool dead_psns;
	bool resends_without_loss;
	bool own_gpu_path;
} drivers[] = {
	{ "rdma_rxe", "rxe", .resends_without_loss = true },
	{ "siw", "Software iWARP stack", .dead_psns = true },
	/* irdma repeats the PSNs it was given. Its devices sit on these three bus drivers. */
	{ "ice", .dead_psns = true },
	{ "i40e", .dead_psns = true },
	{ "idpf", .dead_psns = true },
	{ "irdma", .dead_psns = true },
	{ "efa", .dead_psns = true, .own_gpu_path = true },
	{ "mana", .dead_psns = true },
};

static struct traits traits_of(const struct adapter *adapter)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (text_equal(drivers[i].driver, adapter->driver))
			return drivers[i];
	}
	return (struct traits){ 0 };
}

const char *software_driver_described_as(const char *node_description)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (drivers[i].node_description &&
		    text_equal(drivers[i].node_description, node_description))
			return drivers[i].driver;
	}
	return NULL;
}

bool adapter_is_software(const struct adapter *adapter)
{
	return traits_of(adapter).node_description != NULL;
}

bool adapter_is_iwarp(const struct adapter *adapter)
{
	return text_equal(adapter->node_type, "RNIC");
}

bool adapter_has_dead_psns(const struct adapter *adapter)
{
	return adapter_is_iwarp(adapter) || traits_of(adapter).dead_psns;
}

bool adapter_resends_without_loss(const struct adapter *adapter)
{
	return traits_of(adapter).resends_without_loss;
}

bool adapter_has_own_gpu_path(const struct adapter *adapter)
{
	return traits_of(adapter).own_gpu_path;
}
