// Writes the reports of a checked launch, one for each kind of fault and place.

__attribute__((noinline)) void __check_put_text(generic ulong *field, constant char *text) {
    for (generic char *to = (generic char *)field; *text; text++)
        *to++ = *text;
}

// The list of places has a line and the start of a file's name for each.
void __check_put_place(generic __check_Group *group, generic __check_Report *report, uint side, uint how) {
    constant uint *place = group->places + 2 * __CHECK_PLACE(how);
    report->how[side] = how;
    report->line[side] = place[0];
    __check_put_text(side ? report->other_file : report->file, group->texts + place[1]);
}

// Gives a report to complete, or null if there is one with this key already, or no room.
__attribute__((noinline)) generic __check_Report *__check_claim(generic __check_Item *item, uint kind, uint how,
        uint key) {
    generic __check_Group *group = item->group;
    generic __check_Report *report = (generic __check_Report *)(group->table + 1);
    for (; report < (generic __check_Report *)group->objects; report++) {
        uint found = __ir_atomic_load((global uint *)&report->key);
        if (found == 0)
            found = __ir_atomic_compare_exchange((global uint *)&report->key, 0u, key);
        if (found == key)
            break;
        if (found == 0) {
            report->kind = kind;
            report->group[0] = group->number;
            report->item[0] = item->id;
            __check_put_place(group, report, 0, how);
            return report;
        }
    }
    return 0;
}

generic __check_Report *__check_fault(generic __check_Item *item, uint kind, uint how) {
    return __check_claim(item, kind, how, (kind + 1) * __check_PLACES + __CHECK_PLACE(how));
}

// The object is null if it is unknown.
__attribute__((noinline)) void __check_put_address(generic __check_Item *item, generic __check_Report *report,
        generic __check_Object *object, size_t address, size_t length) {
    if (!report)
        return;
    report->length = length;
    report->number = object ? (uint)object->number : __check_UNKNOWN;
    report->offset[0] = address;
    if ((uint)report->number == __check_UNKNOWN)
        return;
    report->offset[0] = (ptrdiff_t)(address - (size_t)object->start);
    report->size[0] = object->size;
    __check_put_text(report->name, item->group->texts + (size_t)object->name);
}

__attribute__((noinline)) void __check_bad_access(generic __check_Item *item, uint kind, uint how,
        generic __check_Object *object, size_t address, size_t length) {
    __check_put_address(item, __check_fault(item, kind, how), object, address, length);
}

__attribute__((noinline)) void __check_undefined(generic void *item_, uint kind, uint how) {
    generic __check_Item *item = item_;
    generic __check_Report *report = __check_fault(item, kind, how);
#if __CHECK_SHADOWS
    if (report && item->undefined_object) {
        __check_put_place(item->group, report, 1, item->undefined_how);
        __check_put_address(item, report, item->undefined_object, item->undefined_address, 0);
    }
#endif
}

// For an access to a variable that the kernel has tested itself, and found at fault.
__attribute__((noinline)) void __check_refuse(generic void *item, uint how, uint name, size_t size, size_t offset) {
    __check_Object object = {0, size, 0, __check_VARIABLE, name};
    size_t length = how >> __check_LENGTH_SHIFT & 15;
    uint kind = offset > size || length > size - offset ? __check_OutOfBounds : __check_Misaligned;
    if (how & __check_UNDEFINED_ADDRESS)
        __check_undefined(item, __check_UndefinedAddress, how);
    else
        __check_bad_access(item, kind, how, &object, offset, length);
}

void __check_subscript(generic void *item, uint how, size_t index, size_t length) {
    if (index >= length)
        __check_bad_subscript(item, how, index, length);
}

__attribute__((noinline)) void __check_bad_subscript(generic __check_Item *item, uint how, ptrdiff_t index,
        size_t length) {
    generic __check_Report *report = __check_fault(item, __check_Subscript, how);
    if (report)
        report->offset[0] = index, report->size[0] = length;
}

__attribute__((noinline)) void __check_pixel(generic void *item, uint how, uint x, uint y, uint z, uint width,
        uint height, uint depth) {
    if (x < width && y < height && z < depth)
        return;
    generic __check_Report *report = __check_fault(item, __check_Pixel, how);
    if (report) {
        report->offset[0] = x, report->offset[1] = y, report->offset[2] = z;
        report->size[0] = width, report->size[1] = height, report->size[2] = depth;
    }
}
