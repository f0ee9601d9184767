"""Errors as Windows words them, by the code page that its console saves them in."""

_FRAMES = (
    "ImportError: DLL load failed while importing libpaddle: {0}",
    "ImportError: DLL load failed while importing libpaddle: {1}",
    "PermissionError: [WinError 5] {2}: 'C:\\Python\\Lib\\site-packages\\paddle\\libs\\mklml.dll'",
    "OSError: [WinError 1455] {3} Error loading C:\\env\\Lib\\site-packages\\paddle\\libs\\phi.dll",
    "ImportError: DLL load failed while importing libpaddle: {4}",
)
_WORDS = (
    (
        "gbk",
        "找不到指定的模块。",
        "找不到指定的程序。",
        "拒绝访问。",
        "页面文件太小，无法完成操作。",
        "动态链接库(DLL)初始化例程失败。",
    ),
    (
        "big5",
        "找不到指定的模組。",
        "找不到指定的程序。",
        "存取被拒。",
        "分頁檔太小，無法完成操作。",
        "動態連結程式庫 (DLL) 初始化例行程序失敗。",
    ),
    (
        "cp932",
        "指定されたモジュールが見つかりません。",
        "指定されたプロシージャが見つかりません。",
        "アクセスが拒否されました。",
        "ページング ファイルが小さすぎるため、この操作を完了できません。",
        "ダイナミック リンク ライブラリ (DLL) 初期化ルーチンの実行に失敗しました。",
    ),
    (
        "cp949",
        "지정된 모듈을 찾을 수 없습니다.",
        "지정된 프로시저를 찾을 수 없습니다.",
        "액세스가 거부되었습니다",
        "이 작업을 완료하기 위한 페이징 파일이 너무 작습니다.",
        "DLL 초기화 루틴을 실행할 수 없습니다.",
    ),
    (
        "cp1251",
        "Не найден указанный модуль.",
        "Не найдена указанная процедура.",
        "Отказано в доступе",
        "Файл подкачки слишком мал для завершения операции.",
        "Произошел сбой в программе инициализации библиотеки динамической компоновки (DLL).",
    ),
    (
        "cp1252",
        "Le module spécifié est introuvable.",
        "La procédure spécifiée est introuvable.",
        "Accès refusé",
        "Die Auslagerungsdatei ist zu klein, um diesen Vorgang durchzuführen.",
        "Error en una rutina de inicialización de biblioteca de vínculos dinámicos (DLL).",
    ),
)
ERRORS = [(encoding, frame.format(*words)) for encoding, *words in _WORDS for frame in _FRAMES]
