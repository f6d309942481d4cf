//! The names of clang's extensions that the front end has, and of those that it refuses.

/// Those with an effect, then those that only promise or advise.
const ATTRIBUTES: &str = "alias aligned packed mode always_inline noinline overloadable weak selectany internal_linkage \
    ext_vector_type vector_size opencl_unroll_hint opencl_global opencl_local opencl_constant opencl_private \
    opencl_generic reqd_work_group_size work_group_size_hint intel_reqd_sub_group_size vec_type_hint \
    endian nosvm const pure unused maybe_unused used noreturn fallthrough convergent noduplicate deprecated nodiscard \
    warn_unused_result nonnull may_alias hot cold flatten nothrow gnu_inline visibility";

/// These would change what a program means.
const REFUSED_ATTRIBUTES: &str = "address_space weakref ifunc cleanup constructor destructor enable_if naked \
    matrix_type neon_vector_type neon_polyvector_type";

/// The `__builtin_` functions that no OpenCL C could define. The library has the others.
const COMPILER_FUNCTIONS: &str = "expect expect_with_probability unpredictable assume assume_aligned prefetch \
    unreachable trap debugtrap constant_p object_size dynamic_object_size memcpy memcpy_inline memset memset_inline \
    shufflevector inf inff huge_val huge_valf nan nanf offsetof astype convertvector choose_expr types_compatible_p \
    add_overflow sub_overflow mul_overflow nontemporal_load nontemporal_store addressof classify_type LINE COLUMN FILE FUNCTION";

const FEATURES: &str = "attribute_overloadable attribute_ext_vector_type attribute_deprecated_with_message \
    attribute_unused_on_fields enumerator_attributes nullability";

const EXTENSIONS: &str = "c_static_assert c_generic_selections c_alignas c_alignof c_attributes c_fixed_enum \
    overloadable_unmarked";

/// Without the underscores of `__name__`.
pub fn plain(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| known == plain(name))
}

pub fn has_attribute(name: &str) -> bool {
    is_listed(ATTRIBUTES, name)
}

pub fn is_refused_attribute(name: &str) -> bool {
    is_listed(REFUSED_ATTRIBUTES, name)
}

pub fn is_compiler_function(name: &str) -> bool {
    matches!(name, "printf" | "__builtin_printf")
        || name.strip_prefix("__builtin_").is_some_and(|name| is_listed(COMPILER_FUNCTIONS, name))
}

/// Whether a function of the library, whose helpers begin with two underscores too, is one of clang's.
pub fn is_clang_function(name: &str) -> bool {
    name.starts_with("__builtin_") || name.starts_with("__sync_") || name.starts_with("__atomic_")
}

pub fn has_feature(name: &str) -> bool {
    is_listed(FEATURES, name)
}

pub fn has_extension(name: &str) -> bool {
    has_feature(name) || is_listed(EXTENSIONS, name)
}
