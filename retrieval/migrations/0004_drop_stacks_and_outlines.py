from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0003_move_stacks_and_outlines")]

    operations = [
        migrations.AlterModelOptions(
            name="image", options={"ordering": ["series__position", "frame", "pk"]}
        ),
        migrations.RemoveField(model_name="image", name="outlines"),
        migrations.RemoveField(model_name="image", name="stack"),
    ]
