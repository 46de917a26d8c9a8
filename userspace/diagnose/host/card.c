// SPDX-License-Identifier: Apache-2.0
/* An adapter's own parts, and where it differs from like ones on its node. */

#include "base/text.h"
#include "diagnose/host/checks.h"
#include "diagnose/peers.h"

static void check_verbs(const struct host_check *check, const struct port *port)
{
	const struct host_port *host = host_port_find(check->facts, port->serial);
	const struct host_system *system = &check->facts->system;
	/* A container is given only the devices that it may use. */
	const bool lacks_node = host->has_verbs_node == ANSWER_NO &&
	                        system->stack.verbs_nodes == ANSWER_YES &&
	                        (!system->uses_containers || check->options->rails.count);

	if ((host->has_verbs_entry != ANSWER_NO && !lacks_node) ||
	    !port_is_rail(port, check->options))
		return;

	struct finding *finding =
		finding_add(check->findings, "stack-incomplete", SEVERITY_WARNING, port);

	TEXT_FORMAT(finding->message, "it has no uverbs %s, so no application can open it",
	            lacks_node ? "file under /dev/infiniband" : "device");
	TEXT_COPY(finding->hint,
	          lacks_node ? "run `udevadm trigger`; a container must be given the file"
	                     : "look for its driver's errors in `dmesg`, then bind the driver "
	                       "again or reboot");
}

static bool are_like_cards(const struct port *a, const struct port *b)
{
	return a->adapter.board_id[0] && text_equal(a->adapter.board_id, b->adapter.board_id) &&
	       port_carries_jobs(b) && !port_is_virtual_function(b);
}

static void check_functions(const struct host_check *check, const struct port *port,
                            const struct pci_function *own)
{
	const struct pci_function *fuller = NULL;
	int majority = 0;

	vec_each(row, &check->report->ports) {
		const struct pci_function *other =
			host_port_function(check->facts, row->port->serial);

		if (!other || !other->slot_functions || !are_like_cards(port, row->port))
			continue;
		if (other->slot_functions > own->slot_functions)
			fuller = other;
		majority += other->slot_functions > own->slot_functions ? 1 : -1;
	}
	if (!fuller || majority < 0)
		return;

	struct finding *finding =
		finding_add(check->findings, "stack-incomplete", SEVERITY_WARNING, port);

	TEXT_FORMAT(finding->message,
	            "a function of its card is missing: the slot of %s has %u, and that of the "
	            "like card at %s has %u",
	            own->address, own->slot_functions, fuller->address, fuller->slot_functions);
	TEXT_COPY(finding->hint, "look for it with `lspci` and in `dmesg`, and compare the cards' "
	                         "settings with `mlxconfig`");
}

/* A remark each: a job may well leave the odd one out. */
static void check_likeness(const struct host_check *check, const struct port *port)
{
	const struct port *newer = NULL, *other_layer = NULL;
	int majority = 0;

	vec_each(row, &check->report->ports) {
		const struct port *other = row->port;

		if (!are_like_cards(port, other) || !port_is_rail(other, check->options))
			continue;
		if (port->adapter.firmware[0] &&
		    strverscmp(other->adapter.firmware, port->adapter.firmware) > 0)
			newer = other;
		if (other->link.state != PORT_ACTIVE)
			continue;
		if (other->link.layer != port->link.layer)
			other_layer = other;
		majority += other->link.layer != port->link.layer ? 1 : -1;
	}

	const bool is_odd = other_layer && majority > 0 && port->link.state == PORT_ACTIVE &&
	                    port->link.layer && other_layer->link.layer;

	if (!port_is_rail(port, check->options) || (!is_odd && !newer))
		return;

	struct finding *finding = finding_add(
		check->findings, "rails-unlike",
		is_odd && check->options->rails.count ? SEVERITY_WARNING : SEVERITY_INFO, port);

	if (is_odd) {
		TEXT_FORMAT(finding->message,
		            "its link layer is %s, and that of most like cards %s",
		            link_layer_name(port->link.layer),
		            link_layer_name(other_layer->link.layer));
		TEXT_COPY(finding->hint, "a job cannot mix the two: leave it out with NCCL_IB_HCA "
		                         "or UCX_NET_DEVICES, or set LINK_TYPE with `mlxconfig`");
	} else {
		TEXT_FORMAT(finding->message,
		            "its firmware is %s, and that of the like card %s is %s",
		            port->adapter.firmware, newer->adapter.name, newer->adapter.firmware);
		TEXT_COPY(finding->hint, "update it, or reset it if an update is waiting for that");
	}
}

static void check_guid(const struct host_check *check, const struct port *port)
{
	if (strtoull(port->adapter.node_guid, NULL, 16) || !port->adapter.node_guid[0] ||
	    port->link.state != PORT_ACTIVE || port->link.layer == LINK_UNKNOWN ||
	    (port_is_virtual_function(port) && !port->qp_count.value &&
	     !host_routable_gid(check->facts, port->serial, "")))
		return;

	struct finding *finding =
		finding_add(check->findings, "address-missing", SEVERITY_INFO, port);

	TEXT_COPY(finding->message, "its node GUID is zero, and librdmacm finds a device by it");
	TEXT_COPY(finding->hint,
	          "if programs that use rdma_cm fail, give the virtual function a MAC address or a "
	          "node GUID on the host, and bind its driver again");
}

void host_check_card(const struct host_check *check, const struct port *port)
{
	const struct pci_function *function = host_port_function(check->facts, port->serial);

	check_verbs(check, port);
	check_guid(check, port);
	if (port_is_virtual_function(port))
		return;
	check_likeness(check, port);
	if (function && function->slot_functions && !check->facts->system.virtual_machine)
		check_functions(check, port, function);
}
