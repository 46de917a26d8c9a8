// SPDX-License-Identifier: GPL-2.0-only
/* A PCI domain of its own, with one function for each adapter, and their MSI-X interrupts. */
#include <linux/irq.h>
#include <linux/irqdomain.h>
#include <linux/msi.h>
#include <linux/pci.h>
#if __has_include(<linux/unaligned.h>)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#include "connectx.h"

#define DOMAIN     0xc0
#define CONNECTX_7 0x1021 /* perftest uses ibv_wr_* only on ids that it knows */
#define EXPRESS    0x60
#define MSIX       0xa0
#define BAR_FLAGS  (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

static struct pci_sysdata sysdata = { .domain = DOMAIN, .node = NUMA_NO_NODE };
static struct resource bus_numbers = { .name = "connectx", .flags = IORESOURCE_BUS };
static struct resource window = { .name = "connectx", .flags = IORESOURCE_MEM };
static struct fwnode_handle *irq_node;
static struct irq_domain *irq_domain;
static struct pci_bus *root_bus;

static void describe(struct cx_adapter *adapter)
{
	u8 *config = adapter->config;

	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, config + PCI_VENDOR_ID);
	put_unaligned_le16(CONNECTX_7, config + PCI_DEVICE_ID);
	put_unaligned_le16(PCI_STATUS_CAP_LIST, config + PCI_STATUS);
	put_unaligned_le16(0x0207, config + PCI_CLASS_DEVICE);
	put_unaligned_le64(adapter->bar_address | BAR_FLAGS, config + PCI_BASE_ADDRESS_0);
	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, config + PCI_SUBSYSTEM_VENDOR_ID);
	config[PCI_CAPABILITY_LIST] = EXPRESS;

	config[EXPRESS] = PCI_CAP_ID_EXP;
	config[EXPRESS + PCI_CAP_LIST_NEXT] = MSIX;
	put_unaligned_le16(2 | PCI_EXP_TYPE_ENDPOINT << 4, config + EXPRESS + PCI_EXP_FLAGS);
	put_unaligned_le32(PCI_EXP_LNKCAP_SLS_32_0GB | 16 << 4, config + EXPRESS + PCI_EXP_LNKCAP);
	put_unaligned_le16(PCI_EXP_LNKSTA_CLS_32_0GB | 16 << 4, config + EXPRESS + PCI_EXP_LNKSTA);
	put_unaligned_le32(0x3e, config + EXPRESS + PCI_EXP_LNKCAP2);

	config[MSIX] = PCI_CAP_ID_MSIX;
	put_unaligned_le16(CX_VECTORS - 1, config + MSIX + PCI_MSIX_FLAGS);
	put_unaligned_le32(CX_MSIX_TABLE, config + MSIX + PCI_MSIX_TABLE);
	put_unaligned_le32(CX_MSIX_PENDING, config + MSIX + PCI_MSIX_PBA);
}

static u8 writable_bits(int where)
{
	switch (where) {
	case PCI_COMMAND ... PCI_COMMAND + 1:
	case PCI_BASE_ADDRESS_1 ... PCI_BASE_ADDRESS_1 + 3:
	case EXPRESS + PCI_EXP_DEVCTL... EXPRESS + PCI_EXP_DEVCTL + 1:
		return 0xff;
	case PCI_BASE_ADDRESS_0 ... PCI_BASE_ADDRESS_0 + 3:
		return (u32)-CX_BAR_SIZE >> 8 * (where - PCI_BASE_ADDRESS_0);
	case MSIX + PCI_MSIX_FLAGS + 1:
		return (PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL) >> 8;
	}
	return 0;
}

static u8 *config_of(unsigned int devfn)
{
	if (PCI_FUNC(devfn) || PCI_SLOT(devfn) >= cx_adapter_count)
		return NULL;
	return cx_adapters[PCI_SLOT(devfn)]->config;
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	u8 *config = config_of(devfn);

	if (!config)
		return PCIBIOS_DEVICE_NOT_FOUND;
	*value = 0;
	if (where + size <= PCI_CFG_SPACE_SIZE)
		memcpy(value, config + where, size);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	u8 *config = config_of(devfn);

	if (!config)
		return PCIBIOS_DEVICE_NOT_FOUND;
	for (; size && where < PCI_CFG_SPACE_SIZE; size--, where++, value >>= 8)
		config[where] ^= (config[where] ^ value) & writable_bits(where);
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = { .read = read_config, .write = write_config };

/* A message's data is the Linux interrupt number, which the PCI core writes into the table. */
static void compose_message(struct irq_data *data, struct msi_msg *message)
{
	*message = (struct msi_msg){ .data = data->irq };
}

void cx_interrupt(struct cx_adapter *adapter, u32 vector)
{
	u32 *entry = (void *)adapter->bar + CX_MSIX_TABLE + vector * PCI_MSIX_ENTRY_SIZE;
	u32 irq = READ_ONCE(entry[PCI_MSIX_ENTRY_DATA / 4]);

	if (!irq || READ_ONCE(entry[PCI_MSIX_ENTRY_VECTOR_CTRL / 4]) & PCI_MSIX_ENTRY_CTRL_MASKBIT)
		return;
	/* So that the soft interrupts which the handler raises run straight after it. */
	local_bh_disable();
	generic_handle_irq_safe(irq);
	local_bh_enable();
}

static int set_affinity(struct irq_data *data, const struct cpumask *mask, bool force)
{
	irq_data_update_effective_affinity(data, mask);
	return IRQ_SET_MASK_OK_DONE;
}

static int init_interrupt(struct irq_domain *domain, struct msi_domain_info *info, unsigned int irq,
                          irq_hw_number_t unused, msi_alloc_info_t *argument)
{
	irq_domain_set_info(domain, irq, irq, info->chip, NULL, handle_simple_irq, NULL, NULL);
	return 0;
}

static irq_hw_number_t no_hardware_number(struct msi_domain_info *info, msi_alloc_info_t *argument)
{
	return 0;
}

static struct irq_chip chip = {
	.name = "connectx",
	.irq_compose_msi_msg = compose_message,
	.irq_set_affinity = set_affinity,
};
static struct msi_domain_ops msi_ops = {
	.get_hwirq = no_hardware_number,
	.msi_init = init_interrupt,
};
static struct msi_domain_info msi_info = {
	.flags = MSI_FLAG_USE_DEF_DOM_OPS | MSI_FLAG_USE_DEF_CHIP_OPS | MSI_FLAG_PCI_MSIX,
	.ops = &msi_ops,
	.chip = &chip,
};

static int add_bus(void)
{
	LIST_HEAD(resources);

	pci_add_resource(&resources, &bus_numbers);
	pci_add_resource(&resources, &window);
	root_bus = pci_create_root_bus(NULL, 0, &config_ops, &sysdata, &resources);
	if (!root_bus) {
		pci_free_resource_list(&resources);
		return -ENODEV;
	}
	dev_set_msi_domain(&root_bus->dev, irq_domain);
	pci_lock_rescan_remove();
	pci_scan_child_bus(root_bus);
	pci_bus_claim_resources(root_bus);
	pci_bus_add_devices(root_bus);
	pci_unlock_rescan_remove();
	return 0;
}

int cx_pci_add(phys_addr_t base)
{
	int error;

	for (int i = 0; i < cx_adapter_count; i++)
		describe(cx_adapters[i]);
	window.start = base;
	window.end = base + cx_adapter_count * CX_BAR_SIZE - 1;
	error = insert_resource(&iomem_resource, &window);
	if (error)
		return error;
	/* With equal sizes the reservation becomes the window's child, and no BAR can be claimed.
	 */
	if (window.child) {
		pr_err("memmap= must set aside more than the adapters use\n");
		remove_resource(&window);
		return -EBUSY;
	}
	irq_node = irq_domain_alloc_named_fwnode("connectx");
	irq_domain = irq_node ? pci_msi_create_irq_domain(irq_node, &msi_info, NULL) : NULL;
	error = irq_domain ? add_bus() : -ENOMEM;
	if (error)
		cx_pci_remove();
	return error;
}

void cx_pci_remove(void)
{
	if (root_bus) {
		pci_lock_rescan_remove();
		pci_stop_root_bus(root_bus);
		pci_remove_root_bus(root_bus);
		pci_unlock_rescan_remove();
	}
	if (irq_domain)
		irq_domain_remove(irq_domain);
	if (irq_node)
		irq_domain_free_fwnode(irq_node);
	remove_resource(&window);
}
