//! What differs between the platforms that a module may have been compiled for.

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Absent on a processor whose rules are not known.
    pub va_list: Option<VaList>,
    pub system: System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Apple,
    /// There `long` has 32 bits and `wchar_t` 16.
    Windows,
    Other,
}

/// The forms of C's `va_list`. Each holds a pointer to the arguments that were passed in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    /// Only that pointer, as on Windows and on Apple's arm64.
    Pointer,
    /// Two offsets among the saved registers, that pointer, and one to those registers.
    X86_64,
    /// That pointer, two to the saved registers, and two offsets among them.
    AArch64,
}

impl Default for Target {
    fn default() -> Self {
        Self { va_list: Some(VaList::X86_64), system: System::Other }
    }
}

impl Target {
    pub fn of(triple: &str) -> Self {
        let system = match triple {
            _ if triple.contains("-apple-") => System::Apple,
            _ if triple.contains("-windows") || triple.contains("-mingw") => System::Windows,
            _ => System::Other,
        };
        let va_list = match triple.split('-').next() {
            _ if system == System::Windows => Some(VaList::Pointer),
            Some("arm64" | "aarch64") if system == System::Apple => Some(VaList::Pointer),
            Some("arm64" | "aarch64") => Some(VaList::AArch64),
            Some("x86_64" | "amd64") => Some(VaList::X86_64),
            _ => None,
        };
        Self { va_list, system }
    }

    pub fn long_bits(self) -> u32 {
        if self.system == System::Windows { 32 } else { 64 }
    }

    /// `vprintf` is given a `va_list`. Unless that is the pointer to the arguments, it is the address of a struct that
    /// has the pointer at this offset.
    pub fn va_list_indirection(self) -> Option<u64> {
        self.va_list.filter(|&form| form != VaList::Pointer).map(VaList::pointer_offset)
    }
}

impl VaList {
    pub fn pointer_offset(self) -> u64 {
        if self == Self::X86_64 { 8 } else { 0 }
    }

    /// The 8-byte words of a list that has no argument left in any register. `None` stands for the pointer.
    pub fn words(self) -> &'static [Option<u64>] {
        match self {
            Self::Pointer => &[None],
            // The offsets are past the six integer registers, and the eight floating-point ones after them.
            Self::X86_64 => &[Some(48 | 176 << 32), None, Some(0)],
            // The offsets count up to zero.
            Self::AArch64 => &[None, Some(0), Some(0), Some(0)],
        }
    }
}
