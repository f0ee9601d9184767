; The setup program. package.py compiles it, and defines VERSION, NUMBERS, SOURCE, OUTPUT and perhaps SIGN.

; Wine without its 32-bit half can run only a 64-bit setup. NSIS for Windows comes without that stub.
!if /FileExists "${NSISDIR}/Stubs/lzma-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif
; Not solid, which would unpack everything into TEMP first.
SetCompressor lzma
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\PaddleWizard"
!define ENGLISH_NAME "Paddle Wizard"
!define CHINESE_NAME "飞桨安装向导"

Name "$(Product)"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\PaddleWizard"
InstallDirRegKey HKCU "${KEY}" InstallLocation
BrandingText "$(Product) ${VERSION}"
!ifdef SIGN
  !uninstfinalize '${SIGN} "%1"' = 0
!endif

!define MUI_ICON "../../resources/icons/paddle-wizard.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "$(Introduction)"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(WhatStays)"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
AutoCloseWindow true

; Windows' display language chooses. The first is for all others.
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

!macro Text name english chinese
  LangString ${name} ${LANG_ENGLISH} "${english}"
  LangString ${name} ${LANG_SIMPCHINESE} "${chinese}"
!macroend
!insertmacro Text Product "${ENGLISH_NAME}" "${CHINESE_NAME}"
!insertmacro Text Introduction \
  "This installs the wizard for you alone, and then starts it. You choose the folder for PaddlePaddle itself in the wizard.$\n$\nPaddle Wizard is independent, free software. It uses Qt under the LGPL 3: see PaddleWizard-licenses.txt in this folder." \
  "本程序仅为当前用户安装向导，完成后会自动启动。飞桨（PaddlePaddle）本身的安装位置稍后在向导中选择。$\n$\n飞桨安装向导是独立的自由软件，依据 LGPL 3 使用 Qt，详见安装文件夹中的 PaddleWizard-licenses.txt。"
!insertmacro Text WhatStays \
  "The wizard and its downloads will be removed. Your Paddle environments, and the Pythons that they use, stay and keep working." \
  "将删除向导及其下载缓存。您的飞桨环境及其使用的 Python 会保留，并可继续使用。"
!insertmacro Text StillRunning \
  "Paddle Wizard is running. Close it, then press Retry." \
  "飞桨安装向导正在运行。请先将其关闭，然后点击“重试”。"
!insertmacro Text NotWritable \
  "This folder cannot be written. Choose one that belongs to you, such as the one that was suggested." \
  "无法写入此文件夹。请选择属于您自己的文件夹，例如默认的位置。"
!insertmacro Text WindowsTooOld \
  "Paddle Wizard needs 64-bit Windows 10 (version 1809) or newer." \
  "飞桨安装向导需要 64 位的 Windows 10（1809 版）或更高版本。"
!insertmacro Text OnArm \
  "This PC has an ARM processor, and Paddle has no build for Windows on ARM. Here the wizard can only prepare installs for other computers. Install it anyway?" \
  "这台电脑使用 ARM 处理器，而飞桨没有适用于 ARM 版 Windows 的版本。向导在本机只能为其他电脑准备离线包。仍要安装吗？"

VIProductVersion "${NUMBERS}"
VIAddVersionKey /LANG=0 ProductName "${ENGLISH_NAME}"
VIAddVersionKey /LANG=0 FileDescription "${ENGLISH_NAME} Setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 ProductVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "MIT licence"

; Windows lets nobody write to a program that is running.
!macro RequireClosed program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(StillRunning)" /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; By name, since the user may have chosen a folder that holds other things.
!macro RemoveProgram
  !insertmacro RequireClosed PaddleWizard.exe
  !insertmacro RequireClosed paddle-wizard.exe
  RMDir /r "$INSTDIR\_wizard"
  Delete "$INSTDIR\PaddleWizard.exe"
  Delete "$INSTDIR\paddle-wizard.exe"
  Delete "$INSTDIR\PaddleWizard-licenses.txt"
  Delete "$INSTDIR\PaddleWizard-uninstall.exe"
  Delete "$SMPROGRAMS\${ENGLISH_NAME}.lnk"
  Delete "$SMPROGRAMS\${CHINESE_NAME}.lnk"
!macroend

Function .onInit
  ${IfNot} ${AtLeastBuild} 17763
  ${OrIfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "$(WindowsTooOld)" /SD IDOK
    Abort
  ${EndIf}
  ${If} ${IsNativeARM64}
    MessageBox MB_ICONEXCLAMATION|MB_YESNO|MB_DEFBUTTON2 "$(OnArm)" /SD IDYES IDYES +2
    Abort
  ${EndIf}
FunctionEnd

Section
  ClearErrors
  CreateDirectory "$INSTDIR"
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    MessageBox MB_ICONSTOP "$(NotWritable)" /SD IDOK
    Abort
  ${EndIf}
  Delete $0

  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${SOURCE}/*"
  WriteUninstaller "$INSTDIR\PaddleWizard-uninstall.exe"
  CreateShortcut "$SMPROGRAMS\$(Product).lnk" "$INSTDIR\PaddleWizard.exe"

  WriteRegStr HKCU "${KEY}" DisplayName "$(Product)"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\PaddleWizard.exe"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\PaddleWizard-uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\PaddleWizard-uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${KEY}" EstimatedSize $0
SectionEnd

Function .onInstSuccess
  ${IfNot} ${Silent}
    Exec '"$INSTDIR\PaddleWizard.exe"'
  ${EndIf}
FunctionEnd

Section Uninstall
  !insertmacro RemoveProgram
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${KEY}"
  ; Not its neighbour "pythons": the environments run on those.
  RMDir /r "$LOCALAPPDATA\paddle-wizard\cache"
  ; The wizard notes the letter of each other drive that it has used.
  FindFirst $0 $1 "$LOCALAPPDATA\paddle-wizard\drives\*"
  ${DoWhile} $1 != ""
    ${If} $1 != "."
    ${AndIf} $1 != ".."
      RMDir /r "$1:\PaddleWizard\cache"
    ${EndIf}
    FindNext $0 $1
  ${Loop}
  FindClose $0
SectionEnd
