// SPDX-License-Identifier: Apache-2.0
#include "collect/host/pci_errors.h"

#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"

#define RUN_ENDS_AFTER_NS (60 * NS_PER_SECOND)

/* Each file ends with its sum: "TOTAL_ERR_COR 3". */
static uint64_t read_total(int sys, const char *address, const char *kind)
{
	char path[80];
	char text[1024];

	TEXT_FORMAT(path, "bus/pci/devices/%s/aer_dev_%s", address, kind);
	FILE_READ_TEXT(sys, path, text);

	const char *total = strstr(text, "TOTAL_ERR_");

	return total ? strtoull(total + strcspn(total, " "), NULL, 10) : 0;
}

static void follow(struct pci_errors *errors, const struct pci_errors *before, uint64_t total,
                   uint64_t now_ns)
{
	if (before)
		*errors = *before;
	if (before && total > before->total) {
		errors->run = total - before->total +
		              (now_ns - before->rose_ns < RUN_ENDS_AFTER_NS ? before->run : 0);
		errors->rose_ns = now_ns;
	}
	/* A read that fails gives 0, and the next must not pass for a rise. */
	errors->total = max_u64(total, before ? before->total : 0);
}

void pci_read_errors(struct host_facts *facts, const struct host_facts *before,
                     const struct sysfs_root *root, uint64_t now_ns)
{
	vec_each(function, &facts->functions) {
		const struct pci_function *known = host_function_find(before, function->address);
		const char *address = function->address;

		if (function->role == PCI_GPU)
			continue;
		follow(&function->corrected, known ? &known->corrected : NULL,
		       read_total(root->sys, address, "correctable"), now_ns);
		follow(&function->uncorrected, known ? &known->uncorrected : NULL,
		       read_total(root->sys, address, "nonfatal") +
		               read_total(root->sys, address, "fatal"),
		       now_ns);
	}
}
