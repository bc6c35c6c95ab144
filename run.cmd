@echo off
rem Does on Windows what ./run does. The commands are listed at the top of that file.
setlocal
for %%i in ("%~dp0.") do set "project=%%~fi"
set words=%*
set "venv=%project%\.venv"
if "%~1 %~2" == "check --lowest" set "venv=%project%\.venv-lowest"
set "python=%venv%\Scripts\python.exe"
set "extra=networks"
for %%i in (test check benchmarks scores screenshots) do if "%~1" == "%%i" set "extra=dev"

if not exist "%python%" call :make_venv
if not exist "%python%" exit /b 1
call :set_up %1 %2
if errorlevel 1 exit /b 1
if "%extra%" == "dev" goto develop
"%python%" -P -m outlierviz %*
exit /b %errorlevel%

:develop
cd /d "%project%"
set pytest="%python%" -m pytest --numprocesses logical --dist loadfile
if "%~1 %~2" == "test --quick" goto quick
if "%~1 %~2" == "check --lowest" goto lowest
if "%~1" == "test" goto test
if "%~1" == "check" goto check
"%python%" -m tests.%*
exit /b %errorlevel%

:test
%pytest% %words:*test=%
exit /b %errorlevel%

:quick
%pytest% -m "not slow" %words:*--quick=%
exit /b %errorlevel%

:lowest
%pytest% %words:*--lowest=%
exit /b %errorlevel%

:check
if not "%~2" == "" (
  echo run: check has no option %2; its only one is --lowest. 1>&2
  exit /b 1
)
set "PATH=%venv%\Scripts;%PATH%"
ruff check && ruff format --check && mypy && lint-imports
exit /b %errorlevel%

:make_venv
for %%i in (py python) do (
  %%i -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>&1
  if not errorlevel 1 if not exist "%python%" %%i -m venv --clear "%venv%"
)
if not exist "%python%" echo run: Python 3.11 or later is needed, and none is on the PATH. 1>&2
exit /b

rem Installs the package with its extra, unless that is done for this checkout as it is now.
:set_up
set "stamp=%venv%\installed-%extra%"
>"%venv%\wanted" echo "%project%"
>>"%venv%\wanted" type "%project%\pyproject.toml"
>>"%venv%\wanted" type "%project%\requirements.lock"
"%python%" -c "import filecmp, sys; sys.exit(not filecmp.cmp(*sys.argv[1:], False))" "%venv%\wanted" "%stamp%" 2>nul
if not errorlevel 1 exit /b 0
echo Setting up "%venv%", which takes a minute or two... 1>&2
"%python%" -m pip --version >nul 2>&1
if errorlevel 1 "%python%" -m ensurepip >nul
rem The versions to install: the lock file's, or else each lower bound in pyproject.toml.
>"%venv%\constraints.txt" type "%project%\requirements.lock"
set "bounds=import re, sys; text = open(sys.argv[1], encoding='utf-8').read().partition('[project]')[2]"
set "bounds=%bounds%; print(*map('=='.join, re.findall(r'([\w-]+)\x3e=([\d.]+)', text)), sep='\n')"
if "%~1 %~2" == "check --lowest" "%python%" -c "%bounds%" "%project%\pyproject.toml" >"%venv%\constraints.txt"
rem Where these have no wheel, a build from source would fail only after many minutes.
set "wheels=llvmlite,numba,opencv-contrib-python-headless"
"%python%" -m pip install --quiet --disable-pip-version-check --only-binary "%wheels%" -c "%venv%\constraints.txt" -e "%project%[%extra%]" 1>&2
if errorlevel 1 (
  echo run: the libraries could not be installed. README.md lists the systems for which they have wheels. 1>&2
  exit /b 1
)
copy /y "%venv%\wanted" "%stamp%" >nul
copy /y "%venv%\wanted" "%venv%\installed-networks" >nul
exit /b 0
