//! The limit on a calculator's memory. Counting in the allocator works on every platform, and is exact.

use std::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
};

use crate::wire::OUT_OF_MEMORY;

/// True only in a calculator, during a job. At any other time an allocation only reads this flag.
static IS_LIMITED: AtomicBool = AtomicBool::new(false);
static BYTES_LEFT: AtomicIsize = AtomicIsize::new(0);

/// An allocator that ends a calculator whose job asks for more than it may use.
pub struct Metered<A>(pub A);

/// Runs the work with room for this many bytes more than are in use now.
pub fn within<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    BYTES_LEFT.store(bytes.try_into().unwrap_or(isize::MAX), Relaxed);
    IS_LIMITED.store(true, Relaxed);
    let result = work();
    IS_LIMITED.store(false, Relaxed);
    result
}

/// No allocation is larger than `isize::MAX`, so the sizes fit.
#[inline(always)]
fn charge(new_size: usize, old_size: usize) {
    if IS_LIMITED.load(Relaxed) {
        spend(new_size as isize - old_size as isize);
    }
}

#[cold]
fn spend(bytes: isize) {
    if BYTES_LEFT.fetch_sub(bytes, Relaxed) < bytes {
        IS_LIMITED.store(false, Relaxed);
        std::process::exit(OUT_OF_MEMORY);
    }
}

// SAFETY: Each call goes unchanged to the allocator within, and the counting neither allocates nor unwinds.
#[allow(unsafe_code)]
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        charge(layout.size(), 0);
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        charge(layout.size(), 0);
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        charge(new_size, layout.size());
        unsafe { self.0.realloc(pointer, layout, new_size) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        charge(0, layout.size());
        unsafe { self.0.dealloc(pointer, layout) }
    }
}
