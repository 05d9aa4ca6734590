"""An invented tracking issue in each dialect, about the files test_a to test_f."""


def badge(label):
    return f'<img src="https://img.shields.io/badge/状态-{label}-F39C12" />'


def pull(number):
    return f"[#{number}](https://github.com/Example/Paddle/pull/{number})"


BY_HAND_BODY = """\
## 背景

以 test_f.py 为例，见 legacy_test, test/unit。

```
test_f.py
```

- ✅：已修复
- 🟡：下阶段推进
- 🚧：待分析
- ❌：失败

| 单测总数 | 已完成覆盖 ✅ | 其它 🚧 |
| :---: | :---: | :---: |
| 5 | 1 | 4 |
"""
BY_HAND_COMMENT = """\
### 控制流

| 序号   | 认领人 | 文件 | 错误类型 | case | 问题 | 报错 | pr |
| --- | --- | --- | --- | --- | --- | --- | --- |
| ✅7    | @login-a | test_a.py | CINN | 全 | ~~like test_f~~ new | `Error: a \\| b` | #11 #12 |
| 9🚧 |  | unit/test_b.py | | test_x | | |
| ~~10~~ | ~~test/unit/test_gone.py~~ |  |
| 🟡12 | | test_c | | | | | |
| ❌13 | @login-b | test/unit/test_d.py | | | | | |
"""
BY_HAND = f"{BY_HAND_BODY}\n{BY_HAND_COMMENT}"

HACKATHON_BOT = f"""\
| 序号 | 单测 | 认领人/状态/PR号 |
|:---:|:---:|:---:|
| 1 | test_a | @ab {badge("报名")} <br> @abc {badge("完成任务")} {pull(11)}<br> |
| 2 | test_b |  |
| 4 | test_c | @login-a {badge("提交PR")} {pull(12)}<br> |
| 5 | test_d | @login-b {badge("报名")} <br> |
| 6 | test_e | @login-b {badge("部分完成")} {pull(13)}<br> |

## 看板信息

| 任务方向 | 任务数量 | 提交作品 / 任务认领 | 提交率 | 完成 | 完成率 |
| :----: | :----: | :----: | :----: | :----: | :----: |
| 单测 | 5 | 3 / 4 | 60% | 1 | 20% |
#####

## 统计信息
> @abc (1)
#####
"""

AUTO_TABLE = """\
<!--title_name="\\[Fix (?P<task_id>[\\S\\s]+)\\]"-->
<!--table_start="A"-->
| 序号 | 文件 | 优先级 | 认领人 | PR |
| --- | --- | --- | --- | --- |
| ✅A-1 | test_a.py | P1 | ✅@login-a<br/> | Example/Paddle#11 |
| 🚧A-2 | test_b.py | P2 | 🚧@login-a<br/>🙋@login-b<br/> | |
| ~~🔵A-3~~ | ~~test_f.py~~ | | | |
<!--table_end="A"-->

<!--table_start="B"-->
| 序号 | 文件 | 优先级 | 认领人 | PR |
| --- | --- | --- | --- | --- |
| 🙋B-1 | test_c.py | | 🙋@login-b<br/> | |
| 🔵B-2 | test_d.py | | | |
<!--table_end="B"-->

<!--stats start bot-->
| 📊 任务数量 | 🔵 可认领 | ✅ 完成 | 🏁 完成率 |
| --- | --- | --- | --- |
| 5 | 2 | 1 | 20% |
<!--stats end bot-->
"""
