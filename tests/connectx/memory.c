// SPDX-License-Identifier: GPL-2.0-only
/* Reaching host memory: page lists, DEVX's user memory, and memory keys. There is no IOMMU. */
#include <linux/io.h>
#include <linux/mm.h>

#include "connectx.h"

#define ENTRY_FLAGS     0x7ull /* the low bits of a page's address hold permissions */
#define MAX_INDIRECTION 4

struct mkey {
	u32 context[MLX5_ST_SZ_DW(mkc)];
	u64 table_size;
	u8 table[];
};

#define MKC(mkey, field) MLX5_GET(mkc, (mkey)->context, field)

void *cx_host_memory(u64 address)
{
	return address && pfn_valid(PHYS_PFN(address)) ? phys_to_virt(address) : NULL;
}

/* What lies outside its list goes to a spare page, so that a bad context harms nothing else. */
void *cx_buffer_at(const struct cx_buffer *buffer, u64 offset)
{
	static u8 nowhere[PAGE_SIZE] __aligned(64);
	u64 position = buffer->offset + offset, page = position >> buffer->shift;
	void *memory = NULL;

	if (page < buffer->count)
		memory = cx_host_memory(buffer->pages[page] + position % BIT_ULL(buffer->shift));
	if (!memory)
		pr_err_ratelimited("an access to a queue lies outside its pages\n");
	return memory ?: nowhere;
}

/* Allocates an object of this size that starts with a cx_buffer, and the list behind it. */
static struct cx_buffer *new_with_buffer(size_t size, u32 count, u32 shift, u64 offset)
{
	struct cx_buffer *buffer = kvzalloc(size + count * sizeof(u64), GFP_KERNEL);

	if (buffer)
		*buffer = (struct cx_buffer){ (void *)buffer + size, count, shift, offset };
	return buffer;
}

/* The list runs to the end of the command. page_offset is in 64ths of a page. */
void *cx_new_with_pages(struct cx_command *command, size_t size, const void *list, u32 log_page,
                        u32 page_offset)
{
	long count = (command->in + command->in_length - list) / (long)sizeof(u64);
	u32 shift = log_page + MLX5_ADAPTER_PAGE_SHIFT;
	struct cx_buffer *buffer;

	if (count < 0)
		return NULL;
	buffer = new_with_buffer(size, count, shift, (u64)page_offset << (shift - 6));
	for (int i = 0; buffer && i < count; i++)
		buffer->pages[i] = be64_to_cpu(((const __be64 *)list)[i]) & ~ENTRY_FLAGS;
	return buffer;
}

void *cx_new_with_umem(struct cx_command *command, size_t size, u32 number, u64 offset)
{
	struct cx_buffer *umem = cx_find(command->adapter, CX_UMEM, number), *buffer;

	if (!umem)
		return NULL;
	buffer = new_with_buffer(size, umem->count, umem->shift, umem->offset + offset);
	if (buffer)
		memcpy(buffer->pages, umem->pages, umem->count * sizeof(u64));
	return buffer;
}

__be32 *cx_doorbell(struct cx_adapter *adapter, bool in_umem, u32 number, u64 address)
{
	struct cx_buffer *umem;

	if (!in_umem)
		return cx_host_memory(address);
	umem = cx_find(adapter, CX_UMEM, number);
	return umem ? cx_buffer_at(umem, address) : NULL;
}

u8 cx_create_umem(struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_umem_in, command->in, umem);
	struct cx_buffer *umem =
		cx_new_with_pages(command, sizeof(*umem), MLX5_ADDR_OF(umem, context, mtt),
	                          MLX5_GET(umem, context, log_page_size), 0);

	if (umem)
		umem->offset = MLX5_GET(umem, context, page_offset);
	return cx_add_object(command, umem);
}

u8 cx_create_mkey(struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_mkey_in, command->in, memory_key_mkey_entry);
	u64 size = 16ull * MLX5_GET(mkc, context, translations_octword_size);
	long given = (long)command->in_length - (long)MLX5_ST_SZ_BYTES(create_mkey_in);
	struct mkey *mkey;

	if (size > SZ_64M || given < 0)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	mkey = kvzalloc(sizeof(*mkey) + size, GFP_KERNEL);
	if (mkey) {
		memcpy(mkey->context, context, sizeof(mkey->context));
		mkey->table_size = size;
		memcpy(mkey->table, command->in + MLX5_ST_SZ_BYTES(create_mkey_in),
		       min_t(u64, size, given));
	}
	return cx_add_object(command, mkey);
}

u8 cx_query_mkey(struct cx_command *command)
{
	struct mkey *mkey = cx_named_object(command);

	if (!mkey)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	memcpy(MLX5_ADDR_OF(query_mkey_out, command->out, memory_key_mkey_entry), mkey->context,
	       sizeof(mkey->context));
	return MLX5_CMD_STAT_OK;
}

static bool permits(const struct mkey *mkey, enum cx_access access)
{
	switch (access) {
	case CX_LOCAL_WRITE:
		return MKC(mkey, lw);
	case CX_REMOTE_READ:
		return MKC(mkey, rr);
	case CX_REMOTE_WRITE:
		return MKC(mkey, rw);
	case CX_REMOTE_ATOMIC:
		return MKC(mkey, a);
	default:
		return true;
	}
}

/* Finds the entry of an indirect key that holds this offset, and makes the offset its own. */
static struct mlx5_klm *find_entry(struct mkey *mkey, bool fixed, u64 *offset, u32 *length)
{
	struct mlx5_klm *entry = (void *)mkey->table, *end = (void *)mkey->table + mkey->table_size;

	for (; entry < end; entry++) {
		u64 size = fixed ? BIT_ULL(MKC(mkey, log_page_size)) : be32_to_cpu(entry->bcount);

		if (*offset < size) {
			*length = min_t(u64, *length, size - *offset);
			return entry;
		}
		*offset -= size;
	}
	return NULL;
}

static u64 through_pages(struct mkey *mkey, u64 offset)
{
	u64 page_size = BIT_ULL(MKC(mkey, log_page_size));
	u64 position = offset + MLX5_GET64(mkc, mkey->context, start_addr) % page_size;
	u64 page = position / page_size;

	if (page >= mkey->table_size / sizeof(u64))
		return 0;
	return (be64_to_cpu(((__be64 *)mkey->table)[page]) & ~ENTRY_FLAGS) + position % page_size;
}

/* Returns NULL if the key forbids the access. Shortens length to what is contiguous. */
void *cx_translate(struct cx_adapter *adapter, u32 key, u64 address, enum cx_access access,
                   u32 *length)
{
	for (int depth = 0; depth < MAX_INDIRECTION; depth++) {
		struct mkey *mkey = cx_find(adapter, CX_MKEY, mlx5_mkey_to_idx(key));
		struct mlx5_klm *entry;
		u64 offset, size;
		u32 mode;

		if (!mkey || MKC(mkey, free) || !permits(mkey, access))
			return NULL;
		offset = address - MLX5_GET64(mkc, mkey->context, start_addr);
		size = MLX5_GET64(mkc, mkey->context, len);
		if (!MKC(mkey, length64) && (offset > size || *length > size - offset))
			return NULL;
		mode = MKC(mkey, access_mode_1_0);
		if (mode == MLX5_MKC_ACCESS_MODE_MTT)
			address = through_pages(mkey, offset);
		if (mode == MLX5_MKC_ACCESS_MODE_MTT || mode == MLX5_MKC_ACCESS_MODE_PA) {
			*length = min_t(u64, *length, PAGE_SIZE - offset_in_page(address));
			return cx_host_memory(address);
		}
		entry = find_entry(mkey, mode == MLX5_MKC_ACCESS_MODE_KSM, &offset, length);
		if (!entry)
			return NULL;
		key = be32_to_cpu(entry->key);
		address = be64_to_cpu(entry->va) + offset;
	}
	return NULL;
}

static void *list_at(const struct cx_list *list, u32 offset, enum cx_access access, u32 *length)
{
	for (int i = 0; i < list->count; offset -= list->segments[i++].length) {
		const struct cx_segment *segment = &list->segments[i];

		if (offset >= segment->length)
			continue;
		*length = min(*length, segment->length - offset);
		if (segment->inline_data)
			return segment->inline_data + offset;
		return cx_translate(list->adapter, segment->key, segment->address + offset, access,
		                    length);
	}
	return NULL;
}

/* Copies all of one list into another, after the first skip bytes of that. */
enum cx_fault cx_copy(const struct cx_list *to, enum cx_access writing, u32 skip,
                      const struct cx_list *from, enum cx_access reading)
{
	for (u32 done = 0, length; done < from->length; done += length) {
		void *source, *target;

		length = from->length - done;
		source = list_at(from, done, reading, &length);
		if (!source)
			return CX_BAD_SOURCE;
		target = list_at(to, skip + done, writing, &length);
		if (!target)
			return CX_BAD_TARGET;
		memcpy(target, source, length);
	}
	return CX_COPIED;
}

static void update_context(struct mkey *mkey, const void *new, u64 mask)
{
#define TAKE(bit, field)                                                                           \
	if (mask & MLX5_MKEY_MASK_##bit)                                                           \
	MLX5_SET(mkc, mkey->context, field, MLX5_GET(mkc, new, field))
	TAKE(PAGE_SIZE, log_page_size);
	TAKE(PD, pd);
	TAKE(KEY, mkey_7_0);
	TAKE(LW, lw);
	TAKE(RR, rr);
	TAKE(RW, rw);
	TAKE(A, a);
	TAKE(FREE, free);
#undef TAKE
	if (mask & MLX5_MKEY_MASK_LEN)
		MLX5_SET64(mkc, mkey->context, len, MLX5_GET64(mkc, new, len));
	if (mask & MLX5_MKEY_MASK_START_ADDR)
		MLX5_SET64(mkc, mkey->context, start_addr, MLX5_GET64(mkc, new, start_addr));
}

/* Executes a UMR entry, which is how the driver registers nearly all memory. */
bool cx_update_mkey(struct cx_adapter *adapter, void *wqe, u32 size)
{
	static struct cx_list source, table;
	struct {
		struct mlx5_wqe_ctrl_seg control;
		struct mlx5_wqe_umr_ctrl_seg umr;
		struct mlx5_mkey_seg context;
		struct mlx5_wqe_data_seg data;
	} *entry = wqe;
	struct mkey *mkey =
		cx_find(adapter, CX_MKEY, mlx5_mkey_to_idx(be32_to_cpu(entry->control.umr_mkey)));
	u32 length = 16 * be16_to_cpu(entry->umr.xlt_octowords);
	bool is_inline = entry->umr.flags & MLX5_UMR_INLINE;
	u64 offset = 0;

	if (entry->umr.flags & MLX5_UMR_TRANSLATION_OFFSET_EN)
		offset = 16 * ((u64)be32_to_cpu(entry->umr.xlt_offset_47_16) << 16 |
		               be16_to_cpu(entry->umr.xlt_offset));
	if (!mkey || offset > mkey->table_size || size < offsetof(typeof(*entry), data))
		return false;
	update_context(mkey, &entry->context, be64_to_cpu(entry->umr.mkey_mask));
	/* The driver pads the table to 64 bytes. */
	length = min_t(u64, length, mkey->table_size - offset);
	if (is_inline)
		length = min_t(u32, length, size - offsetof(typeof(*entry), data));
	if (is_inline) {
		cx_list_of(&source, &entry->data, length);
	} else {
		entry->data.byte_count = cpu_to_be32(length);
		cx_list_start(&source, adapter);
		cx_list_add(&source, &entry->data);
	}
	cx_list_of(&table, mkey->table + offset, length);
	return cx_copy(&table, CX_LOCAL_WRITE, 0, &source, CX_LOCAL_READ) == CX_COPIED;
}

void cx_invalidate_mkey(struct cx_adapter *adapter, u32 key)
{
	struct mkey *mkey = cx_find(adapter, CX_MKEY, mlx5_mkey_to_idx(key));

	if (mkey)
		MLX5_SET(mkc, mkey->context, free, 1);
}
