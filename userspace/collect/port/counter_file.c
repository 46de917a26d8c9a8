// SPDX-License-Identifier: Apache-2.0
#include "collect/port/counter_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/os/sysfs_value.h"

bool counter_file_find(struct counter_file *file, int directory, const char *folder,
                       const char *name)
{
	counter_file_close(file);
	file->directory = directory;
	TEXT_FORMAT(file->path, "%s/%s", folder, name ? name : "");
	if (!name || !file_exists(directory, file->path))
		file->path[0] = '\0';
	return file->path[0] != '\0';
}

/* In a copied tree a file can be replaced, which sysfs never does. */
static bool was_replaced(const struct counter_file *file)
{
	struct stat status;

	return fstat(file->descriptor, &status) < 0 || status.st_nlink == 0;
}

bool counter_file_text(struct counter_file *file, const struct port_place *place, char *text,
                       size_t size)
{
	text[0] = '\0';
	if (file->held && !place->live && was_replaced(file))
		counter_file_close(file);
	if (!file->held) {
		file->descriptor = file_open(file->directory, file->path, 0);
		file->held = file->descriptor >= 0;
	}
	if (file->held && file_reread_text(file->descriptor, text, size) == 0 && text[0])
		return true;
	counter_file_close(file);
	return false;
}

struct counter_reading counter_file_read(struct counter_file *file, const struct port_place *place)
{
	char text[48];

	if (!file->path[0])
		return (struct counter_reading){ .taken = true, .status = COUNTER_ABSENT };
	if (counter_file_text(file, place, text, sizeof(text)))
		return parse_counter(text);
	return (struct counter_reading){ .taken = true, .status = COUNTER_UNREADABLE };
}

struct counter_reading counter_file_read_once(struct counter_file *file,
                                              const struct port_place *place)
{
	const struct counter_reading reading = counter_file_read(file, place);

	counter_file_close(file);
	return reading;
}

void counter_file_close(struct counter_file *file)
{
	if (file->held)
		close(file->descriptor);
	file->held = false;
}
