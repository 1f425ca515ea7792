"""The installed pages, as man shows them."""

import re
import subprocess

from installed import VERSION, Installed, commands, prefix, run
from support import TICKLINE


def man(page):
    return run("man", page, MANPATH=str(prefix() / "share/man"), MANWIDTH="200", LC_ALL="C.UTF-8")


class Pages(Installed):
    def test_each_says_all_that_the_help_does_letter_for_letter(self):
        self.assertIn("why", commands())
        for command in commands():
            page = " ".join(man(f"tickline-{command}").split())
            self.assertIn(f"tickline {VERSION}", page)
            for line in run(TICKLINE, command, "--help").splitlines():
                self.assertIn(" ".join(re.sub(r"^(Usage|Options|Examples):", "", line).split()), page)

    def test_the_first_leads_to_the_rest(self):
        page = man("tickline")
        self.assertEqual(re.findall(r"tickline-(\w+)\(1\)", page), commands())
        self.assertTrue((prefix() / re.search(r"share/\S+\.md", page)[0]).is_file())

    def test_groff_has_no_warning_and_whatis_has_a_line(self):
        pages = list(prefix().glob("share/man/man1/*"))
        self.assertEqual(len(pages), len(commands()) + 1)
        for page in pages:
            done = subprocess.run(["groff", "-man", "-ww", "-z", "-Tutf8", page], capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertRegex(run("lexgrog", page), rf'"{page.stem} - \w+')
