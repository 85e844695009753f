"""jobdoctor.exe explains what Wine's loader prints, and its command is pasted into cmd."""

import shutil

from support.logs import commands
from support.pe_build import pe
from support.product import Report
from support.wine import EXE


def test_a_log_as_powershell_saves_it(wine, site):
    pe(site / "my app (2)" / "app.exe", {"solver.dll": ["f"]})
    log = wine.run(wine.spell(site / "my app (2)/app.exe"), WINEDEBUG="-all,err+module").stderr
    (site / "журнал.txt").write_text(log, encoding="utf-16", newline="\r\n")
    report = Report(wine.run(EXE, "explain", "--format", "json", "журнал.txt", cwd=site))
    finding = report.only("library-not-found")
    shutil.copy(EXE, site / "jobdoctor.exe")
    assert "solver.dll" in wine.paste(commands(finding)[0], site).stdout
    piped = wine.paste("ren *.txt log\njobdoctor explain - < log", site)
    assert finding["summary"] in piped.stdout
