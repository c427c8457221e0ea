//! Builds the native module into the cache and prints its path, for `scripts/wheel`.

use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;

fn main() -> Result<()> {
    let module = twinfuzz_python::native_module(&Cache::open()?, &Control::default())?;
    println!("{}", module.display());
    Ok(())
}
