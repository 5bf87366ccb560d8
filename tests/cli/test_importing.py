import subprocess
import sys


def test_lean_imports_skip_what_is_unused_and_leave_the_collector_on():
    script = """if True:
        import gc, sys
        from retinue.cli.importing import lean_imports
        with lean_imports():
            import httpx
        print("pygments" in sys.modules, gc.isenabled(), gc.get_freeze_count() > 0, httpx.URL("http://a/b").path)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "False True True /b\n", done.stderr


def test_a_command_that_only_reads_the_store_does_not_load_numpy(home):
    command = [sys.executable, "-X", "importtime", "-m", "retinue", "threads"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("sqlite_utils.db" in loaded, "numpy." in loaded) == (True, False)
