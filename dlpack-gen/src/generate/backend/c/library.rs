//! What the C library declares in the headers that the output includes, as space-separated words.

use crate::generate::backend::clash::is_among;

/// The types of `<stddef.h>` and `<stdint.h>` that no pattern covers, and what C++ predeclares.
const BASIC_TYPES: &str = "intmax_t intptr_t max_align_t nullptr_t ptrdiff_t std uintmax_t \
    uintptr_t";
/// What the tensor helpers include after the spec's macros: `<stdarg.h>`, `<stdio.h>`, `<stdlib.h>`.
pub(super) const INCLUDED_LATE: &str = "FILE abort abs aligned_alloc at_quick_exit atexit atof atoi atol \
    atoll bsearch calloc clearerr div div_t exit fclose feof ferror fflush fgetc fgetpos fgets \
    fopen fpos_t fprintf fputc fputs fread free freopen fscanf fseek fsetpos ftell fwrite getc \
    getchar getenv labs ldiv ldiv_t llabs lldiv lldiv_t malloc mblen mbstowcs mbtowc perror \
    printf putc putchar puts qsort quick_exit rand realloc remove rename rewind scanf setbuf \
    setvbuf snprintf sprintf srand sscanf strtod strtof strtol strtold strtoll strtoul strtoull \
    system tmpfile tmpnam ungetc va_list vfprintf vfscanf vprintf vscanf vsnprintf vsprintf \
    vsscanf wcstombs wctomb stderr stdin stdout va_arg va_copy va_end va_start";
/// What they include before: `<inttypes.h>`, `<string.h>`, and the typedefs that C++ adds.
pub(super) const INCLUDED_EARLY: &str = "clock_t double_t float_t imaxabs imaxdiv imaxdiv_t mbstate_t \
    memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror \
    strlen strncat strncmp strncpy strpbrk strrchr strspn strstr strtoimax strtok strtoumax \
    strxfrm time_t uint ulong ushort wcstoimax wcstoumax wctrans_t wctype_t wint_t";
/// The structs that come with C++'s own headers.
pub(super) const CPP_STRUCTS: &str = "lconv timespec timeval tm";
/// The functions that come with C++'s own headers, with the plain words among POSIX's.
const CPP_FUNCTIONS: &str = "alloca asctime basename btowc clock ctime daylight difftime fgetwc \
    fgetws finite fpclassify fputwc fputws fwide fwprintf fwscanf gamma getline getwc getwchar \
    gmtime index isalnum isalpha isblank iscntrl isdigit isfinite isgraph isgreater \
    isgreaterequal isinf isless islessequal islessgreater islower isnan isnormal isprint ispunct \
    isspace isunordered isupper iswalnum iswalpha iswblank iswcntrl iswctype iswdigit iswgraph \
    iswlower iswprint iswpunct iswspace iswupper iswxdigit isxdigit j0 j1 jn localeconv \
    localtime mbrlen mbrtowc mbsinit mbsrtowcs mktime putwc putwchar random rindex select \
    setlocale signbit strftime swprintf swscanf time timespec_get timezone tolower toupper \
    towctrans towlower towupper ungetwc vfwprintf vfwscanf vswprintf vswscanf vwprintf vwscanf \
    wcrtomb wcscat wcschr wcscmp wcscoll wcscpy wcscspn wcsftime wcslen wcsncat wcsncmp wcsncpy \
    wcspbrk wcsrchr wcsrtombs wcsspn wcsstr wcstod wcstof wcstok wcstol wcstold wcstoll wcstoul \
    wcstoull wcsxfrm wctob wctrans wctype wmemchr wmemcmp wmemcpy wmemmove wmemset wprintf \
    wscanf y0 y1 yn";
/// The functions of `<math.h>`. Each also comes with `f` and with `l` after it.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint \
    llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow \
    remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc";
/// The helpers' headers' macros without parameters.
const MACROS: &str = "BUFSIZ CHAR_BIT CHAR_MAX CHAR_MIN CLOCKS_PER_SEC EDOM EILSEQ EOF ERANGE \
    EXIT_FAILURE EXIT_SUCCESS FILENAME_MAX FOPEN_MAX FP_ILOGB0 FP_ILOGBNAN FP_INFINITE FP_NAN \
    FP_NORMAL FP_SUBNORMAL FP_ZERO HUGE_VAL HUGE_VALF HUGE_VALL INFINITY INT_MAX INT_MIN LC_ALL \
    LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN \
    L_tmpnam MATH_ERREXCEPT MATH_ERRNO MB_CUR_MAX MB_LEN_MAX NAN RAND_MAX SCHAR_MAX SCHAR_MIN \
    SEEK_CUR SEEK_END SEEK_SET SHRT_MAX SHRT_MIN TIME_UTC TMP_MAX UCHAR_MAX UINT_MAX ULLONG_MAX \
    ULONG_MAX USHRT_MAX WEOF errno math_errhandling";
/// Macros of POSIX, of Windows and of builds, that a library's constant may well be named after.
pub(super) const COMMON_MACROS: &str = "BIG_ENDIAN BYTE_ORDER DBL_EPSILON DBL_MAX DBL_MIN DEBUG DELETE \
    DOMAIN ERROR FALSE FLT_EPSILON FLT_MAX FLT_MIN IGNORE IN INFINITE LINE_MAX LITTLE_ENDIAN \
    MAXFLOAT MAX_CANON MAX_INPUT MAX_PATH M_E M_LN10 M_LN2 M_PI M_PI_2 M_PI_4 M_SQRT2 NAME_MAX \
    NDEBUG OUT OVERFLOW PAGE_SIZE PATH_MAX PIPE_BUF SSIZE_MAX TRUE UNDERFLOW UNICODE";
/// The lower-case names with an underscore that ISO C, POSIX and common C libraries declare.
const SYSTEM_NAMES: &str = include_str!("system_names.txt");
/// The functions without an underscore in POSIX's headers that a crate may well be named after.
const POSIX_FUNCTIONS: &str = "accept access alarm bind close connect crypt dup encrypt flock fork \
    glob kill link listen mmap nice open pause pipe poll raise read recv send shutdown signal \
    sleep socket splice stat swab sync syslog tee times truncate wait write";
/// The headers of ISO C, and those that they or C++'s include, without `.h`.
const HEADERS: &str = "alloca assert complex ctype endian errno features fenv float inttypes \
    iso646 limits locale math pthread sched setjmp signal stdalign stdarg stdatomic stdbit \
    stdbool stddef stdint stdio stdlib string strings syscall tgmath threads time uchar unistd \
    wchar wctype";

/// Whether a system header may declare this name, which has an underscore: `clock_gettime`.
pub(super) fn is_system_name(name: &str) -> bool {
    SYSTEM_NAMES.contains(name) && SYSTEM_NAMES.split_ascii_whitespace().any(|it| it == name)
}

/// Whether a C++ namespace of this name would clash with a global function or struct.
pub(super) fn is_global(name: &str) -> bool {
    let lists = [
        INCLUDED_EARLY,
        INCLUDED_LATE,
        CPP_STRUCTS,
        POSIX_FUNCTIONS,
        "main",
    ];
    is_cpp_function(name) || is_system_name(name) || lists.iter().any(|list| is_among(name, list))
}

/// Whether a header of this name on the include path would hide a standard one.
pub(super) fn is_header(stem: &str) -> bool {
    is_among(&stem.to_ascii_lowercase(), HEADERS)
}

/// A quick test that rules out most of a spec's names: the library has next to none in mixed case.
pub(super) fn may_have(name: &str) -> bool {
    let bytes = name.as_bytes();
    let is_mixed =
        bytes.iter().any(u8::is_ascii_lowercase) && bytes.iter().any(u8::is_ascii_uppercase);
    !is_mixed
        || matches!(
            bytes,
            [b'P', b'R', b'I', ..] | [b'S', b'C', b'N', ..] | b"L_tmpnam"
        )
}

/// Whether it is the stem of a type in `<stdint.h>`, such as `int_fast8` or `uint64`.
fn is_sized_integer(stem: &str) -> bool {
    let rest = stem.strip_prefix('u').unwrap_or(stem).strip_prefix("int");
    rest.is_some_and(|rest| {
        let bits = rest
            .trim_start_matches("_least")
            .trim_start_matches("_fast");
        is_among(bits, "8 16 32 64")
    })
}

/// Whether `<stddef.h>` or `<stdint.h>` has a type of this name.
pub(super) fn is_basic_type(name: &str) -> bool {
    name.strip_suffix("_t").is_some_and(is_sized_integer) || is_among(name, BASIC_TYPES)
}

/// Whether `<stdint.h>` has a macro of this name, with one of the `suffixes`: `INT32_MAX`.
pub(super) fn is_integer_macro(name: &str, suffixes: &[&str]) -> bool {
    const OTHERS: &str = "INTMAX INTPTR PTRDIFF SIG_ATOMIC SIZE UINTMAX UINTPTR WCHAR WINT";
    name.rsplit_once('_').is_some_and(|(stem, suffix)| {
        let is_unsigned = stem.starts_with('U') || stem == "SIZE";
        let exists = match suffix {
            "MIN" => !is_unsigned,
            "C" => {
                !stem.contains('_')
                    && stem.contains("INT")
                    && !stem.ends_with("PTR")
                    && stem != "WINT"
            }
            _ => true,
        };
        suffixes.contains(&suffix)
            && exists
            && !stem.contains(|it: char| it.is_ascii_lowercase())
            && (is_sized_integer(&stem.to_ascii_lowercase()) || is_among(stem, OTHERS))
    })
}

/// Whether the helpers' headers have a macro without parameters of this name.
pub(super) fn is_macro(name: &str) -> bool {
    let format = name.strip_prefix("PRI").or(name.strip_prefix("SCN"));
    let size = format.and_then(|rest| rest.strip_prefix(['d', 'i', 'o', 'u', 'x', 'X']));
    let size = size.map(|it| it.trim_start_matches("LEAST").trim_start_matches("FAST"));
    size.is_some_and(|size| is_among(size, "8 16 32 64 MAX PTR")) || is_among(name, MACROS)
}

/// Whether only C++ has a function of this name in the helpers' headers.
pub(super) fn is_cpp_function(name: &str) -> bool {
    let stems = [Some(name), name.strip_suffix(['f', 'l'])];
    is_among(name, CPP_FUNCTIONS) || stems.into_iter().flatten().any(|it| is_among(it, MATH))
}
