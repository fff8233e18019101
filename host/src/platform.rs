//! All that differs between Linux, which is tested, and macOS, which is best effort.

pub use system::*;

/// What a process holds, without the pages that it only maps from files.
#[derive(Clone, Copy, Debug)]
pub struct Resident {
    pub now: u64,
    pub peak: u64,
}

/// The CPU time of a thread or of a process.
#[derive(Clone, Copy, PartialEq)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    /// That of whichever thread reads it.
    pub const CALLER: Self = Self(libc::CLOCK_THREAD_CPUTIME_ID);

    /// How far it has gone since an earlier reading; nothing if its thread or process is gone.
    pub fn since(self, earlier: std::time::Duration) -> std::time::Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only fills in `time`, or fails and leaves it.
        unsafe { libc::clock_gettime(self.0, &mut time) };
        std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32).saturating_sub(earlier)
    }
}

/// Puts the program where only this user can change it.
fn executable_on_disk(program: &[u8]) -> std::io::Result<std::path::PathBuf> {
    use std::io::Write;
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

    let folder = stepwell_runner::cache_dir()
        .ok_or_else(|| std::io::Error::other("there is no cache folder"))?;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let path = folder.join(format!("reaper-{}", &blake3::hash(program).to_hex()[..16]));
    if !std::fs::read(&path).is_ok_and(|found| found == program) {
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(program)?;
        file.as_file().set_permissions(std::fs::Permissions::from_mode(0o700))?;
        file.into_temp_path().persist(&path)?;
    }
    Ok(path)
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{CStr, OsStr, OsString};
    use std::fs::File;
    use std::io::{self, Write};
    use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
    use std::os::unix::ffi::OsStrExt;
    use std::path::PathBuf;
    use std::process::Command;

    use rustix::fs::{MemfdFlags, SealFlags};

    use super::{CpuClock, Resident};

    impl CpuClock {
        /// Any thread can read it.
        pub fn of_this_thread() -> Option<Self> {
            let mut id = 0;
            // SAFETY: it only fills in `id`, for a thread that is running.
            (unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) } == 0)
                .then_some(Self(id))
        }

        pub fn of_process(pid: i32) -> Option<Self> {
            let mut id = 0;
            // SAFETY: it only fills in `id`.
            (unsafe { libc::clock_getcpuclockid(pid, &mut id) } == 0).then_some(Self(id))
        }
    }

    /// The flag of `posix_spawn` that gives the child a session of its own.
    pub const SPAWN_SESSION: libc::c_int = libc::POSIX_SPAWN_SETSID as libc::c_int;

    /// A path from which this process can start `program` from now on. It is kept in memory where
    /// the kernel allows.
    pub fn executable(program: &[u8], lowest_fd: RawFd) -> io::Result<PathBuf> {
        in_memory(program, lowest_fd).or_else(|_| super::executable_on_disk(program))
    }

    fn in_memory(program: &[u8], lowest_fd: RawFd) -> io::Result<PathBuf> {
        let memory = rustix::fs::memfd_create(
            "stepwell-reaper",
            MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING,
        )?;
        let mut file = File::from(rustix::io::fcntl_dupfd_cloexec(memory, lowest_fd)?);
        file.write_all(program)?;
        rustix::fs::fcntl_add_seals(
            &file,
            SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL,
        )?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        rustix::fs::access(&path, rustix::fs::Access::EXEC_OK)?;
        let _kept_open = file.into_raw_fd();
        Ok(path)
    }

    /// A file that no other process can find.
    pub fn nameless_file() -> io::Result<File> {
        rustix::fs::memfd_create("stepwell", MemfdFlags::CLOEXEC)
            .map(File::from)
            .or_else(|_| tempfile::tempfile())
    }

    pub fn resident(pid: i32) -> Option<Resident> {
        resident_in(&status(&pid.to_string())?)
    }

    /// gVisor gives only `VmRSS`: no high-water mark, and nothing on which pages are mapped from
    /// files.
    pub(super) fn resident_in(status: &str) -> Option<Resident> {
        let bytes = |name| field(status, name);
        let or_none = |name| bytes(name).unwrap_or(0);
        let now =
            bytes("RssAnon:").or(bytes("VmRSS:"))? + or_none("RssShmem:") + or_none("VmSwap:");
        Some(Resident { now, peak: or_none("VmHWM:").saturating_sub(or_none("RssFile:")).max(now) })
    }

    /// What counts against this process's `RLIMIT_DATA`.
    pub fn own_data_size() -> Option<u64> {
        field(&status("self")?, "VmData:")
    }

    fn status(process: &str) -> Option<String> {
        Some(
            String::from_utf8_lossy(&std::fs::read(format!("/proc/{process}/status")).ok()?)
                .into_owned(),
        )
    }

    fn field(status: &str, name: &str) -> Option<u64> {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
    }

    /// The running program, even if its file has since been replaced, with no variables but the
    /// loader's.
    pub fn this_program() -> io::Result<Command> {
        let mut command = Command::new("/proc/self/exe");
        command
            .env_clear()
            .envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
        command.envs(this_library().map(|library| ("LD_PRELOAD", library)));
        Ok(command)
    }

    /// The shared library that holds this code, if the program itself does not.
    fn this_library() -> Option<OsString> {
        // SAFETY: `dladdr` only fills in plain values. The name that it gives lasts while this code
        // is loaded.
        unsafe {
            let holder_of = |address: *const libc::c_void| {
                let mut found: libc::Dl_info = std::mem::zeroed();
                (libc::dladdr(address, &mut found) != 0).then_some(found)
            };
            let (own, program) =
                (holder_of(this_library as _)?, holder_of(libc::getauxval(libc::AT_PHDR) as _)?);
            let name = || OsStr::from_bytes(CStr::from_ptr(own.dli_fname).to_bytes()).to_owned();
            (own.dli_fbase != program.dli_fbase).then(name)
        }
    }

    /// Names this process for `ps`, and keeps its memory out of any core file.
    pub fn name_and_keep_private(name: &CStr) {
        let _ =
            rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        // SAFETY: the option takes a terminated string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }

    /// # Safety
    /// Nothing may use a descriptor from `first` up again.
    pub unsafe fn close_from(first: RawFd) {
        // SAFETY: the caller's promise.
        unsafe {
            if libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, 0) != 0 {
                super::close_each_from(first);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::os::fd::RawFd;

    use super::{CpuClock, Resident};

    /// Only a thread's own clock can be read here.
    impl CpuClock {
        pub fn of_this_thread() -> Option<Self> {
            None
        }

        pub fn of_process(_: i32) -> Option<Self> {
            None
        }
    }

    /// `POSIX_SPAWN_SETSID`.
    pub const SPAWN_SESSION: libc::c_int = 0x400;

    pub fn executable(program: &[u8], _: RawFd) -> std::io::Result<std::path::PathBuf> {
        super::executable_on_disk(program)
    }

    pub fn nameless_file() -> std::io::Result<std::fs::File> {
        tempfile::tempfile()
    }

    pub fn resident(pid: i32) -> Option<Resident> {
        let size = size_of::<libc::proc_taskinfo>() as libc::c_int;
        // SAFETY: the structure is plain numbers, and the call is told its size.
        let (filled, task) = unsafe {
            let mut task: libc::proc_taskinfo = std::mem::zeroed();
            (libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, (&raw mut task).cast(), size), task)
        };
        (filled == size)
            .then_some(Resident { now: task.pti_resident_size, peak: task.pti_resident_size })
    }

    pub fn own_data_size() -> Option<u64> {
        None
    }

    pub fn this_program() -> std::io::Result<std::process::Command> {
        let mut command = std::process::Command::new(std::env::current_exe()?);
        command.env_clear();
        Ok(command)
    }

    pub fn name_and_keep_private(_: &std::ffi::CStr) {}

    /// # Safety
    /// Nothing may use a descriptor from `first` up again.
    pub unsafe fn close_from(first: RawFd) {
        // SAFETY: the caller's promise.
        unsafe { super::close_each_from(first) }
    }
}

/// # Safety
/// Nothing may use a descriptor from `first` up again.
unsafe fn close_each_from(first: std::os::fd::RawFd) {
    let limit =
        rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
    for fd in first..limit.min(1 << 16) as i32 {
        // SAFETY: the caller's promise.
        unsafe { libc::close(fd) };
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn resident_size_is_read_from_whichever_fields_the_kernel_gives() {
        let in_kib = |status| {
            super::system::resident_in(status).map(|found| (found.now >> 10, found.peak >> 10))
        };
        let linux = "VmHWM:\t 900 kB\nVmRSS:\t 700 kB\nRssAnon:\t 200 kB\nRssFile:\t 500 kB\nRssShmem:\t 0 kB\n";
        assert_eq!(in_kib(linux), Some((200, 400)));
        assert_eq!(
            in_kib("Name:\tnode\nVmSize:\t9000 kB\nVmRSS:\t700 kB\nVmData:\t800 kB\n"),
            Some((700, 700))
        );
        assert_eq!(in_kib("Name:\tnode\nState:\tZ (zombie)\n"), None);
    }
}
