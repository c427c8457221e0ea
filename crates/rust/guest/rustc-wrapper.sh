#!/bin/sh
# Cargo calls this in place of rustc. Code that goes into the side gets twinfuzz's flags, and is read from the
# mirror if it is marked there. Build scripts and procedural macros are compiled from the user's own files.

for_side= out_dir= suffix= previous= dumped=
for argument; do
    case $argument in
    --target) for_side=yes ;;
    extra-filename=*) suffix=${argument#*=} ;;
    esac
    [ "$previous" = --out-dir ] && out_dir=$argument
    previous=$argument
done

for argument; do
    shift
    case $argument in
    *.rs)
        case $argument in /*) ;; *) argument=$PWD/$argument ;; esac
        argument=${argument#"$TWINFUZZ_MIRROR"}
        if [ "$for_side" ] && [ -e "$TWINFUZZ_MIRROR$argument.twinfuzz" ]; then
            argument=$TWINFUZZ_MIRROR$argument
            [ "$argument" -ef "$TWINFUZZ_DUMPED" ] && dumped=yes
        fi
        ;;
    esac
    set -- "$@" "$argument"
done

# The mirror is gone by the time that the side runs.
export CARGO_MANIFEST_DIR="${CARGO_MANIFEST_DIR#"$TWINFUZZ_MIRROR"}"

[ "$for_side" ] || exec "$@"

# Beside each crate's library go its list of files, its arguments and its `cfg` options, for `invocation.rs`. Cargo
# also calls this to ask rustc about itself, and build scripts do to try code out: those calls are for no crate.
if [ "$CARGO_CRATE_NAME" ] && [ "$out_dir" ]; then
    record=$out_dir/lib$CARGO_CRATE_NAME$suffix
    printf '%s\0' "$out_dir/$CARGO_CRATE_NAME$suffix.d" "$@" >"$record.arguments"
    # A profile that is not optimised has debug assertions unless it says otherwise, and keeps them here.
    case "$*" in
    *opt-level=* | *debug-assertions*) ;;
    *) set -- "$@" -Cdebug-assertions=on ;;
    esac
    "$@" "@$TWINFUZZ_SUPPORT/side.flags" --print=cfg </dev/null >"$record.cfg" 2>/dev/null || rm "$record.cfg"
    # Cargo reports the final library under another name.
    if [ "$CARGO_PRIMARY_PACKAGE" ]; then
        for kind in arguments cfg; do
            cp "$record.$kind" "${out_dir%/deps}/lib$CARGO_CRATE_NAME.$kind" 2>/dev/null
        done
    fi
fi

# For a proof, one crate's trees are printed too. Printing must write none of the crate's own outputs.
dump() {
    name=$1 after_out_dir=
    shift
    for argument; do
        shift
        [ "$after_out_dir" ] && argument=$TWINFUZZ_DUMPS
        case $argument in --out-dir) after_out_dir=yes ;; *) after_out_dir= ;; esac
        case $argument in --emit=*) ;; *) set -- "$@" "$argument" ;; esac
    done
    RUSTC_BOOTSTRAP=1 "$@" "@$TWINFUZZ_SUPPORT/side.flags" "-Zunpretty=$name" </dev/null >"$TWINFUZZ_DUMPS/$name" \
        2>/dev/null || rm "$TWINFUZZ_DUMPS/$name"
}
if [ "$dumped" ]; then
    dump thir-flat "$@"
    dump hir-tree "$@"
fi

case $CARGO_PKG_NAME in
pyo3 | pyo3-*) exec "$@" "@$TWINFUZZ_SUPPORT/side.flags" ;;
*) exec "$@" "@$TWINFUZZ_SUPPORT/side.flags" "@$TWINFUZZ_SUPPORT/coverage.flags" ;;
esac
