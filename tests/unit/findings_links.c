// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "support/trial.h"

static void set_state(struct port *port, enum port_state state)
{
	port->link.state = state;
	TEXT_COPY(port->link.phys_state, state == PORT_DOWN ? "Polling" : "LinkUp");
}

static void set_rate(struct port *port, uint64_t gigabits)
{
	port->link.bytes_per_second = figure_of(gigabits * 125000000);
	TEXT_FORMAT(port->link.rate, "%u Gb/sec", (unsigned int)gigabits);
}

static struct port *add_unplugged(struct trial *trial)
{
	struct port *port = trial_ports(trial, 1, 0);

	set_state(port, PORT_DOWN);
	set_rate(port, 10);
	return port;
}

static void no_device(void **state)
{
	struct trial *trial = *state;

	assert_findings(trial, 1, "warning no-device");
	trial_ports(trial, 1, 0);
	assert_findings(trial, 1, "");
}

static void the_unplugged_port_of_a_pair_is_info(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 0);
	add_unplugged(trial);
	assert_findings(trial, 1, "info link-down mlx5_1");
}

static void a_down_port_whose_peers_are_up(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	add_unplugged(trial)->link.sm_lid = figure_of(0);
	assert_findings(trial, 1, "warning link-down mlx5_3");
	trial_says(trial, "3 of 4");
}

static void unplugged_adapters_beside_a_full_set(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 8, 0);
	add_unplugged(trial);
	assert_findings(trial, 1, "info link-down mlx5_8");
	*vec_push(&trial->options->rails) = "mlx5_8";
	assert_findings(trial, 1, "warning link-down mlx5_8");
}

static void a_down_port_that_was_used(void **state)
{
	struct trial *trial = *state;

	scene_wire(add_unplugged(trial), TX, 5000000000);
	assert_findings(trial, 1, "warning link-down mlx5_0");
}

static void a_port_that_falls_and_comes_back(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, 0);

	assert_findings(trial, 1, "");
	set_state(port, PORT_DOWN);
	scene_count(&port->health[HEALTH_LINK_DOWNED], 1);
	assert_findings(trial, 5, "critical link-down mlx5_0");
	trial_says(trial, "fell 4 s ago");
	set_state(port, PORT_ACTIVE);
	assert_findings(trial, 1, "warning link-flapping mlx5_0");
	trial_says(trial, "1 time ");
	trial_run(trial, 60);
	assert_findings(trial, 1, "info link-flapping mlx5_0");
}

static void drops_between_samples_and_over_a_lifetime(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, 0);

	scene_count(&port->health[HEALTH_LINK_DOWNED], 12);
	assert_findings(trial, 10, "info link-flapping mlx5_0");
	trial_says(trial, "12 times");
	scene_count(&port->health[HEALTH_LINK_DOWNED], 3);
	assert_findings(trial, 10, "warning link-flapping mlx5_0");
	trial_says(trial, "3 times");
}

static void a_drop_that_only_an_event_tells_of(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 2, 0);
	assert_findings(trial, 1, "");
	*vec_push(&trial->scene->draft->events) = (struct event){
		.kind = EVENT_PORT_STATE, .count = 1, .device = "mlx5_1", .port = 1, .what = "Down"
	};
	assert_findings(trial, 1, "warning link-flapping mlx5_1");
}

static void spare_virtual_functions_may_be_down(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	TEXT_COPY(add_unplugged(trial)->adapter.physical_function,
	          trial->ports[0]->adapter.pci_address);
	TEXT_COPY(add_unplugged(trial)->adapter.physical_function, "0000:aa:00.0");
	set_state(trial->ports[4], PORT_INIT);
	assert_findings(trial, 10, "");
}

static void no_subnet_manager_only_on_infiniband(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, 0);

	set_state(port, PORT_INIT);
	assert_findings(trial, 1, "critical no-subnet-manager mlx5_0");
	trial_says(trial, "OpenSM");
	TEXT_COPY(port->link.phys_state, "Polling");
	assert_findings(trial, 1, "");
	set_state(port, PORT_INIT);
	port->link.layer = LINK_ETHERNET;
	assert_findings(trial, 1, "");
}

static void a_replugged_port_gets_time_for_a_sweep(void **state)
{
	struct trial *trial = *state;
	struct port *port = add_unplugged(trial);

	trial_run(trial, 1);
	set_state(port, PORT_INIT);
	assert_findings(trial, 9, "");
	assert_findings(trial, 2, "critical no-subnet-manager mlx5_0");
}

static void so_does_a_device_whose_driver_has_just_loaded(void **state)
{
	struct trial *trial = *state;

	trial_run(trial, 1);
	set_state(trial_ports(trial, 1, 0), PORT_INIT);
	assert_findings(trial, 9, "");
	assert_findings(trial, 2, "critical no-subnet-manager mlx5_0");
}

static void a_link_slower_than_its_peer(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 2, 0);
	assert_findings(trial, 1, "");
	set_rate(trial->ports[1], 200);
	trial->ports[1]->link.lanes = figure_of(2);
	assert_findings(trial, 1, "warning link-degraded mlx5_1");
	trial_says(trial, "200 Gb/sec (2X NDR)");
	trial_says(trial, "400 Gb/sec (4X NDR)");
}

static void one_fast_link_does_not_condemn_the_rest(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	set_rate(trial->ports[0], 800);
	assert_findings(trial, 1, "info link-degraded mlx5_1; info link-degraded mlx5_2");
}

static void a_node_whose_links_are_all_down(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 0)->link.state = PORT_DOWN;
	trial_ports(trial, 1, 0)->link.state = PORT_DOWN;
	assert_findings(trial, 1, "warning link-down mlx5_0; warning link-down mlx5_1");
}

static void most_links_may_be_the_slow_ones(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 2, 0);
	for (size_t i = 0; i < 3; i++)
		set_rate(trial_ports(trial, 1, 0), 200);
	assert_findings(trial, 1,
	                "warning link-degraded mlx5_2; warning link-degraded mlx5_3; warning "
	                "link-degraded mlx5_4");
}

static void an_ethernet_carrier_flaps_between_samples(void **state)
{
	struct trial *trial = *state;
	struct counter *changes = &trial_ports(trial, 1, 0)->health[HEALTH_CARRIER_CHANGES];

	changes->total = 2;
	assert_findings(trial, 2, "");
	scene_count(changes, 2);
	assert_findings(trial, 2, "warning link-flapping mlx5_0");
}

static void a_port_that_stays_armed_has_no_subnet_manager(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 0)->link.state = PORT_ARMED;
	assert_findings(trial, 1, "critical no-subnet-manager mlx5_0");
}

static void a_bond_reports_one_members_rate(void **state)
{
	struct trial *trial = *state;
	struct port *bond = trial_ports(trial, 3, 40 * GB);

	TEXT_COPY(bond->adapter.name, "mlx5_bond_0");
	set_rate(bond, 200);
	assert_findings(trial, 10, "");
	*vec_push(&trial->options->rails) = "*";
	trial->options->expected_rails = 3;
	trial->options->expected_gbps = 400;
	assert_findings(trial, 10, "");
}

static void fewer_rails_than_expected(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 7, 0);
	trial->options->expected_rails = 7;
	assert_findings(trial, 1, "");
	trial->options->expected_rails = 8;
	assert_findings(trial, 1, "warning link-degraded");
	trial_says(trial, "7 of the 8");
	TEXT_COPY(trial_ports(trial, 1, 0)->adapter.physical_function,
	          trial->ports[0]->adapter.pci_address);
	assert_findings(trial, 1, "warning link-degraded");
}

static void slower_rails_than_expected(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	set_rate(trial->ports[2], 100);
	trial->ports[2]->link.layer = LINK_ETHERNET;
	trial->options->expected_rails = 2;
	trial->options->expected_gbps = 400;
	assert_findings(trial, 1, "");
	set_rate(trial->ports[1], 200);
	assert_findings(trial, 1, "warning link-degraded mlx5_1");
	trial_says(trial, "expected 400");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRIAL(no_device),
		TRIAL(the_unplugged_port_of_a_pair_is_info),
		TRIAL(a_down_port_whose_peers_are_up),
		TRIAL(unplugged_adapters_beside_a_full_set),
		TRIAL(a_down_port_that_was_used),
		TRIAL(a_port_that_falls_and_comes_back),
		TRIAL(drops_between_samples_and_over_a_lifetime),
		TRIAL(a_drop_that_only_an_event_tells_of),
		TRIAL(spare_virtual_functions_may_be_down),
		TRIAL(no_subnet_manager_only_on_infiniband),
		TRIAL(a_replugged_port_gets_time_for_a_sweep),
		TRIAL(so_does_a_device_whose_driver_has_just_loaded),
		TRIAL(a_link_slower_than_its_peer),
		TRIAL(one_fast_link_does_not_condemn_the_rest),
		TRIAL(a_node_whose_links_are_all_down),
		TRIAL(most_links_may_be_the_slow_ones),
		TRIAL(an_ethernet_carrier_flaps_between_samples),
		TRIAL(a_port_that_stays_armed_has_no_subnet_manager),
		TRIAL(a_bond_reports_one_members_rate),
		TRIAL(fewer_rails_than_expected),
		TRIAL(slower_rails_than_expected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
