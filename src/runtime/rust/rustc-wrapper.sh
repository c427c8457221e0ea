#!/bin/sh
# Cargo calls this in place of rustc. Code that goes into the side gets twinfuzz's flags, and is read from the
# shadow tree if it is marked there. Build scripts and procedural macros are compiled from the user's own files.

for_side=
for argument; do
    [ "$argument" = --target ] && for_side=yes
done

for argument; do
    shift
    case $argument in
    *.rs)
        case $argument in /*) ;; *) argument=$PWD/$argument ;; esac
        argument=${argument#"$TWINFUZZ_SHADOW"}
        if [ "$for_side" ] && [ -e "$TWINFUZZ_SHADOW$argument.twinfuzz" ]; then
            argument=$TWINFUZZ_SHADOW$argument
        fi
        ;;
    esac
    set -- "$@" "$argument"
done

# The shadow is gone by the time that the side runs.
export CARGO_MANIFEST_DIR="${CARGO_MANIFEST_DIR#"$TWINFUZZ_SHADOW"}"

[ "$for_side" ] || exec "$@"
case $CARGO_PKG_NAME in
pyo3 | pyo3-*) exec "$@" "@$TWINFUZZ_SUPPORT/side.flags" ;;
*) exec "$@" "@$TWINFUZZ_SUPPORT/side.flags" "@$TWINFUZZ_SUPPORT/coverage.flags" ;;
esac
